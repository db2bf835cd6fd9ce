# Mirrors wrapper.toml. Build from the repository's root.
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /wrapper
COPY wrappers/java/pom.xml ./
RUN mvn --batch-mode --quiet -P release
COPY wrappers/java ./
RUN javac @javac.options -cp "release-lib/*" src/wrapper/Main.java

FROM eclipse-temurin:17-jre
WORKDIR /wrapper
COPY --from=build /wrapper ./
ENV HOST=0.0.0.0 PORT=3000 IGNORE_STDIN=1
USER nobody
EXPOSE 3000
CMD ["java", "@jvm.options", "-cp", "classes:release-lib/*", "wrapper.Main"]
