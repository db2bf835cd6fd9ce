<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven only collects jars: `mvn -P release` into release-lib, `mvn -P source` into source-lib. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>conformance</groupId>
  <artifactId>java-wrapper</artifactId>
  <version>1</version>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <sdk.version>1.6.3</sdk.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-jdk14</artifactId>
      <version>1.7.30</version>
    </dependency>
  </dependencies>

  <profiles>
    <!-- A published release, with the libraries that it names, Jackson among them. -->
    <profile>
      <id>release</id>
      <properties>
        <outputDirectory>release-lib</outputDirectory>
      </properties>
      <dependencies>
        <dependency>
          <groupId>com.absmartly.sdk</groupId>
          <artifactId>core-api</artifactId>
          <version>${sdk.version}</version>
        </dependency>
      </dependencies>
    </profile>
    <!-- A user's own build comes without its libraries. These are the ones that release 1.6.3 uses. -->
    <profile>
      <id>source</id>
      <properties>
        <outputDirectory>source-lib</outputDirectory>
      </properties>
      <dependencies>
        <dependency>
          <groupId>com.fasterxml.jackson.core</groupId>
          <artifactId>jackson-databind</artifactId>
          <version>2.13.4.2</version>
        </dependency>
        <dependency>
          <groupId>com.fasterxml.jackson.datatype</groupId>
          <artifactId>jackson-datatype-jsr310</artifactId>
          <version>2.13.4</version>
        </dependency>
        <dependency>
          <groupId>org.apache.httpcomponents.client5</groupId>
          <artifactId>httpclient5-fluent</artifactId>
          <version>5.1.3</version>
        </dependency>
        <dependency>
          <groupId>net.sourceforge.streamsupport</groupId>
          <artifactId>streamsupport-minifuture</artifactId>
          <version>1.7.4</version>
        </dependency>
        <dependency>
          <groupId>com.google.code.findbugs</groupId>
          <artifactId>jsr305</artifactId>
          <version>3.0.2</version>
        </dependency>
        <dependency>
          <groupId>com.google.code.findbugs</groupId>
          <artifactId>findbugs-annotations</artifactId>
          <version>3.0.1</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>

  <build>
    <defaultGoal>dependency:copy-dependencies</defaultGoal>
    <sourceDirectory>src</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.6.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-pmd-plugin</artifactId>
        <version>3.26.0</version>
        <configuration>
          <targetJdk>17</targetJdk>
          <printFailingErrors>true</printFailingErrors>
          <linkXRef>false</linkXRef>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
