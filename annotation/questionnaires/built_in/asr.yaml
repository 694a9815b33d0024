# The criterion follows the cited paper. The wording and “Cannot tell” are ours.
name: asr
title: Speech recognition errors
description: Whether each user turn was recognised correctly. It needs audio or transcripts.
citation: >-
  Komatani, Kawahara and Okuno (2008), “Predicting ASR Errors by Exploiting Barge-In Rate of
  Individual Users for Spoken Dialogue Systems”.
unit: turn
speaker: user
instructions: |
  Compare what the user said in the highlighted turn with what the system heard. If the turn has a recording, listen to it.

  - The system heard correctly if it got the content words right, such as places, times and numbers.
  - Small words and hesitations do not matter: “to the airport please” heard as “the airport” is correct.
questions:
  - name: asr_error
    title: Recognition error
    text: Did the system hear the highlighted turn correctly?
    kind: nominal
    options:
      - {value: 0, label: Correct, hint: The content words are right.}
      - {value: 1, label: Incorrect, hint: "A content word is wrong, missing or added."}
      - {value: 2, label: Cannot tell, off_scale: true}
