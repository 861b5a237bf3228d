#!/usr/bin/env bash
# Compiles and runs the Quartz baseline, which needs Java 17 and the Debian jars that `make bench` installs.
# Without flags it lists them. With --check it only compiles, and fails on a warning.
#
#   ./run.sh --url 'jdbc:mariadb://127.0.0.1:3306/scratch?user=U&password=P' --profile tuned --n 200
#
# The database must exist and be disposable. The tuned profile opens about 270 connections.
set -euo pipefail

build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT

classpath=$build
for jar in quartz2 mariadb-java-client HikariCP c3p0 slf4j-api slf4j-simple; do
	classpath+=":/usr/share/java/$jar.jar"
done

javac -Xlint:all,-path -Werror -cp "$classpath" -d "$build" "$(dirname "$0")"/*.java
if [ "${1:-}" != --check ]; then
	java -cp "$classpath" QuartzBench "$@"
fi
