# Vets the folder submissions/<author's login> of a pull request, once a maintainer labels it "vet".
name: vet

# This trigger has secrets, so the pull request is never checked out or run. It is only archived,
# and benchvet runs the archive in a container with no network, labels or environment of ours.
on:
  pull_request_target:
    types: [labeled]

permissions: {}

jobs:
  audit:
    if: github.event.label.name == 'vet'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    concurrency: ledger # it has one writer
    permissions:
      contents: write
      pull-requests: write
    env:
      AUTHOR: ${{ github.event.pull_request.user.login }}
      COMMIT: ${{ github.event.pull_request.head.sha }}
      NUMBER: ${{ github.event.pull_request.number }}
      BENCHVET_AUDITOR: ${{ github.repository }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.repository.default_branch }}

      - name: Install benchvet
        env:
          SOURCE: ${{ vars.BENCHVET_SOURCE }}
        run: pipx install "$SOURCE"

      - name: Fetch the submission
        run: |
          git fetch --quiet origin "$COMMIT"
          git archive --output "$RUNNER_TEMP/submission.tar" "$COMMIT:submissions/$AUTHOR"

      - name: Open the labels and the ledger
        env:
          PASSPHRASE: ${{ secrets.BENCHVET_PASSPHRASE }}
        run: openssl enc -d -aes-256-cbc -pbkdf2 -pass env:PASSPHRASE -in private.enc | tar xz

      # This job's log is public, so no score is printed until the look is on record.
      - name: Audit
        run: |
          status=0
          benchvet audit "$RUNNER_TEMP/submission.tar" --team "$AUTHOR" \
            --key private/board.key --out report >/dev/null || status=$?
          echo "STATUS=$status" >>"$GITHUB_ENV"

      - name: Record the look
        env:
          PASSPHRASE: ${{ secrets.BENCHVET_PASSPHRASE }}
        run: |
          benchvet ledger export --out ledger.jsonl
          tar cz private .benchvet/state |
            openssl enc -aes-256-cbc -pbkdf2 -pass env:PASSPHRASE -out private.enc
          git add ledger.jsonl private.enc
          git -c user.name=benchvet -c user.email=benchvet@localhost \
            commit --quiet -m "Record a look by $AUTHOR"
          git push --quiet

      - name: Post the summary
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          test -f report/report.md || exit "$STATUS"
          gh pr comment "$NUMBER" --body-file report/report.md

      # It holds junit.xml, for whichever test reporter you use.
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report

      - name: Pass or fail
        run: exit "$STATUS"
