#!/bin/sh
# Plays Nim against an agent, over POST /message. Type how many stones you take. It needs snaffle on the PATH, a model's key, and jq.
set -eu
# A home of its own, so that the plugin joins no other session.
SNAFFLE_HOME=$(mktemp -d) && export SNAFFLE_HOME
trap 'snaffle daemon stop >/dev/null; rm -r "$SNAFFLE_HOME"' EXIT
snaffle plugins add "$(dirname "$0")/plugin" nim >/dev/null
snaffle plugins enable nim >/dev/null
url=$(snaffle daemon start --port 0 --json | jq -r .url)

echo "There are 10 stones. Take 1 to 3."
while read -r move; do
  jq -n --arg text "$move" '{text: $text, chat_id: "game"}' |
    curl -s "$url/message" -H "authorization: Bearer $(snaffle token)" -d @- |
    jq -r '.reply // .error'
done
