use super::vault::Vault;

fn vault_of(variables: &[(&str, &str)]) -> Vault {
    let mut vault = Vault::default();
    variables.iter().for_each(|(name, value)| vault.add_variable(name, value));
    vault
}

/// The secrets of each line are between `«` and `»`, and all else must stay.
#[track_caller]
fn masks(vault: &Vault, lines: &[&str]) {
    let marked = regex::Regex::new("«.*?»").unwrap();
    for line in lines {
        let expected = marked.replace_all(line, "<redacted>");
        let masked = vault.mask_message(line.replace(['«', '»'], ""));
        assert_eq!(masked, expected);
        assert_eq!(vault.mask_message(masked), expected);
    }
}

#[test]
fn credentials_are_known_by_the_text_around_them() {
    masks(
        &Vault::default(),
        &[
            "GET https://«me:pw»@host.invalid/a and https://«ghp_token»@host.invalid/b",
            "https://«me@firm.invalid:p@ss»@host.invalid, postgres://«me:a/b#c»@[::1]/db, redis://«:pw»@host",
            "> Authorization: Basic «bWU6cHc=»",
            r#"{"proxy-authorization": "Bearer «abc»", 'Authorization': '«k3y-of-mine»'}"#,
            "sent Bearer «eyJhbGciOi.J9»",
            "//registry.invalid/:_authToken=«plainword»",
            "_auth = \"«bWU6cHc=»\"",
            "NPM_TOKEN=«abcd» mvn -Dpassword='«two words»' --api-key «k3y-of-mine» x?access_token=«abcd»&page=2",
            "X-API-Key: «k3y-of-mine»",
            r#"{"password": "«plainword»", "url": "https:\/\/«me:pw»@host.invalid"}"#,
            "<password>«plainword»</password>",
            "curl -sS -u me:«plainword» https://host.invalid",
        ],
    );
}

#[test]
fn a_secret_name_may_be_numbered_joined_or_short() {
    let variables = [("MY_TOKEN2", "first-4471"), ("PRIVATEKEY", "second-4471"), ("SONATYPE_PW", "third-4471")];
    masks(&vault_of(&variables), &["«first-4471» «second-4471» «third-4471»"]);
}

#[test]
fn ordinary_text_stays() {
    let variables = [
        ("FOO_TOKEN", "1"),
        ("USE_PASSWORD", "true"),
        ("A_SECRET", "test"),
        ("MAX_TOKENS", "4096"),
        ("TOKEN_FILE", "the-file-2024"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/dev/null"),
        ("TOKENIZERS", "wordpiece"),
        ("PWD", "my-folder-1"),
        ("DB_PASSWORD", "postgres"),
    ];
    masks(
        &vault_of(&variables),
        &[
            "1 test is true: 4096 the-file-2024 /dev/null wordpiece my-folder-1 postgresql",
            "http://127.0.0.1:4873/@scope/name http://[::1]:80/mod/@v/list https://host.invalid/a@b ssh://git@host",
            "Unexpected token: else; unexpected token '<'; token == other; check its bearer token",
            "Authorization failed. Authorization: required. Basic authentication needs --password PASSWORD",
            "_authToken=${NPM_TOKEN} FOO_TOKEN=1 key=experiment_12",
        ],
    );
}

#[test]
fn the_values_of_secret_variables_are_masked_in_each_spelling() {
    let variables = [
        ("NPM_TOKEN", "npm_4f9Zq81x"),
        ("PGPASSWORD", "hunter2"),
        ("my_api_key", "swordfish"),
        ("A_SECRET", "say \"4\" times"),
        ("DEPLOY_KEY", "BEGIN\nMIIEvQIBADANBgkqhkiG9w0B\nEND"),
        ("PIP_INDEX_URL", "https://me:s3cret%2Fword@host.invalid/simple"),
        ("MAVEN_OPTS", "-Xmx1g -Dhttp.proxyPassword=pr0xy-word"),
    ];
    masks(
        &vault_of(&variables),
        &[
            "x«npm_4f9Zq81x»x «hunter2», «swordfish». «pr0xy-word»",
            r#"«say "4" times» «say \"4\" times» «say%20%224%22%20times»"#,
            "«MIIEvQIBADANBgkqhkiG9w0B»",
            "me «s3cret/word» «s3cret%2Fword» «bWU6czNjcmV0L3dvcmQ=»",
        ],
    );
}

#[test]
fn a_reply_keeps_plain_values_and_scenario_data() {
    let mut vault = vault_of(&[("A_TOKEN", "exposure"), ("B_TOKEN", "visitor-1234"), ("C_TOKEN", "npm_4f9Zq81x")]);
    vault.declare_public(r#"["visitor-1234", "https://a:b@host.invalid"]"#);
    vault.add_variable("LATE_TOKEN", "visitor-5678");
    let reply = r#"["exposure","visitor-5678","visitor-1234","https://a:b@host.invalid","token=abcd1234","#;
    assert_eq!(
        vault.mask_data(format!(r#"{reply}"npm_4f9Zq81x","http://c:d@proxy.invalid"]"#)),
        format!(r#"{reply}"<redacted>","http://<redacted>@proxy.invalid"]"#)
    );
}
