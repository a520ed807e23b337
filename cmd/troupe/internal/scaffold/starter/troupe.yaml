# yaml-language-server: $schema=.troupe/schemas/troupe.schema.json

# The model. Without one, troupe takes a provider whose key is in the
# environment, or else downloads a small model and runs it on this machine.
# model: openai/gpt-6-luna

# Settings of utilities, by name.
# utilities:
#   http: {baseAddress: "https://api.example.com", approval: true}
