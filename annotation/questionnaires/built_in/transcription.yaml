# The cited paper's first annotation step. The wording and the conventions are ours.
name: transcription
title: Transcription
description: Workers type what the user said in each turn. It needs audio.
citation: Lopes et al. (2016), “The SpeDial Datasets”, section 3.
unit: turn
speaker: user
show_recognition: false
instructions: |
  Listen to the highlighted turn, and type exactly what the user says.

  - Keep slips, repeated words and hesitations such as “uh”.
  - Type “[unclear]” for words that you cannot make out, and “[noise]” if nobody speaks.
questions:
  - {name: transcript, title: Transcript, text: "What does the user say?", kind: text}
