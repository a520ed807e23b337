# Run this with: troupe eval
- name: uses the calculator
  turns:
    - user: What is 1234 * 5678?
      expect:
        called:
          - {tool: calculator, result: "7006652"}
        reply: {matches: '7[,. ]?006[,. ]?652'}
