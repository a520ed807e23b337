model: openai/gpt-6-luna
