//! What an experiment refers to. These are found by exact name or created, and stay for later runs.

use anyhow::{Context, Result, ensure};

use super::abs::{Abs, Entity};
use crate::absmartly::delivery::plan::{AMOUNT, GOAL, UNIT_TYPE};
use crate::absmartly::delivery::{ClientSettings, VARIABLE_PREFIX};

/// Counts every goal, where a count of unique units would hide duplicates.
const GOALS_METRIC: &str = "e2e_purchase_events";
const AMOUNT_METRIC: &str = "e2e_purchase_amount";
pub const NOTE: &str = "End-to-end test of the SDKs";

/// Each by its id, since an archived one may have the same name.
pub struct Resources {
    pub application: String,
    pub unit_type: String,
    pub owner: String,
    pub goals_metric: String,
    pub amount_metric: String,
}

impl Resources {
    pub async fn ensure(abs: &Abs, client: &ClientSettings) -> Result<Self> {
        check_environment(abs, &client.environment).await?;
        let unit_type = abs.find_named("units", UNIT_TYPE).await?;
        let unit_type = unit_type.with_context(|| format!("there is no unit type `{UNIT_TYPE}`"))?.id.to_string();
        let owner = abs.find("users", &[], |_| true).await?.context("there is no user to own an experiment")?;
        let owner = owner.id.to_string();
        let application = find_or_create(abs, "apps", &client.application).await?;
        let goal = find_or_create(abs, "goals", GOAL).await?;

        let common = ["--goal", &goal, "--owner", &owner, "--description", NOTE];
        let goals_metric =
            ensure_metric(abs, GOALS_METRIC, &goal, &[&common[..], &["--type", "goal_count"]].concat()).await?;
        let sum = ["--type", "goal_property", "--value-source-property", AMOUNT];
        let amount_metric = ensure_metric(abs, AMOUNT_METRIC, &goal, &[&common[..], &sum].concat()).await?;
        Ok(Self { application, unit_type, owner, goals_metric, amount_metric })
    }
}

/// A running experiment collects data only from environments of the type `production`, whatever their name.
async fn check_environment(abs: &Abs, name: &str) -> Result<()> {
    let advice = format!("set {VARIABLE_PREFIX}ENVIRONMENT to one of the type `production`");
    let environment = abs.find_named("envs", name).await?;
    let environment = environment.with_context(|| format!("there is no environment `{name}`; {advice}"))?;
    ensure!(
        environment.kind.as_deref() != Some("development"),
        "the environment `{name}` has the type `development`, so the experiment would record nothing; {advice}"
    );
    Ok(())
}

async fn find_or_create(abs: &Abs, kind: &str, name: &str) -> Result<String> {
    let entity = match abs.find_named(kind, name).await? {
        Some(entity) => entity,
        None => abs.json(&[kind, "create", "--name", name]).await?,
    };
    Ok(entity.id.to_string())
}

async fn ensure_metric(abs: &Abs, name: &str, goal: &str, definition: &[&str]) -> Result<String> {
    if let Some(active) = abs.find_named("metrics", name).await? {
        ensure!(
            active.goal_id.is_none_or(|id| id.to_string() == goal),
            "the metric `{name}` counts another goal than `{GOAL}`; archive it, and the next run makes a new one"
        );
        return Ok(active.id.to_string());
    }
    // An earlier run may have ended between creating the metric and activating it.
    let draft = match abs.find("metrics", &["--search", name, "--include-drafts"], |draft| draft.is_named(name)).await?
    {
        Some(draft) => draft,
        None => abs.json::<Entity>(&[&["metrics", "create", "--name", name], definition].concat()).await?,
    };
    let id = draft.id.to_string();
    for step in ["request", "approve"] {
        // Not every environment has reviews. One that is needed and failed shows in the activation.
        let _ = abs.run(&["metrics", "review", step, &id]).await;
    }
    abs.run(&["metrics", "activate", &id, "--reason", NOTE]).await?;
    Ok(id)
}
