# The five statements and their sum are quoted from the cited paper, which names no scale points.
name: survey
title: Five-statement survey
description: >-
  Agreement with five statements about a dialog. Their sum, from 5 to 25, is the satisfaction
  score of the PARADISE studies.
citation: >-
  Hastie, Prasad and Walker (2002), “Automatic Evaluation: Using a DATE Dialogue Act Tagger for
  User Satisfaction and Task Completion Prediction”, section 3.
unit: dialog
instructions: |
  You will read a conversation between a user and an automated system. Read it to the end, imagine that you were the user, and say how far you agree with five statements.
questions:
  - name: task_ease
    title: Task ease
    text: In this conversation, it was easy to get the information that I wanted.
    options: &agreement [Strongly disagree, Disagree, Neutral, Agree, Strongly agree]
  - name: tts_performance
    title: Easy to understand
    text: I found the system easy to understand in this conversation.
    options: *agreement
  - name: user_expertise
    title: User expertise
    text: In this conversation, I knew what I could say or do at each point of the dialogue.
    options: *agreement
  - name: expected_behavior
    title: Expected behavior
    text: The system worked the way I expected it to in this conversation.
    options: *agreement
  - name: future_use
    title: Future use
    text: >-
      Based on my experience in this conversation using this system to get travel information, I
      would like to use this system regularly.
    hint: If the conversation is not about travel, think of what this system is for.
    options: *agreement
scores:
  - name: satisfaction
    title: User satisfaction
    rule: sum
    of: [task_ease, tts_performance, user_expertise, expected_behavior, future_use]
