"""Uses the server through OpenAI's Python SDK, and prints what it got."""

import sys

import openai
import pydantic

url, token, conversation = sys.argv[1:]
client = openai.OpenAI(base_url=url, api_key=token)
chat = client.chat.completions


def ask(text):
    return {"model": "helper", "messages": [{"role": "user", "content": text}]}


class Count(pydantic.BaseModel):
    n: int


print(*(model.id for model in client.models.list()))
whole = chat.create(**ask("Hi"))
print(whole.choices[0].message.content, whole.usage.total_tokens)
pieces = (chunk.choices[0].delta.content for chunk in chat.create(**ask("Hi"), stream=True))
print("|".join(filter(None, pieces)))

request = ask('call weather {"days": 3}')
request["tools"] = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]
with chat.stream(**request) as stream:
    choice = stream.get_final_completion().choices[0]
call = choice.message.tool_calls[0]
print(call.function.name, call.function.arguments, choice.finish_reason)
request["messages"] += [choice.message, {"role": "tool", "tool_call_id": call.id, "content": "sun"}]
print(chat.create(**request).choices[0].message.content)

print(chat.parse(**ask("Count"), response_format=Count).choices[0].message.parsed)
print(chat.create(**ask("Keep this"), extra_headers={"X-Troupe-Conversation": conversation}).choices[0].message.content)
lost = chat.create(**ask("lose"))
print(lost.choices[0].message.content.replace("\n", "|"), lost.notices)
with chat.stream(**ask("call draw")) as stream:
    print(stream.get_final_completion().choices[0].message.images[0]["image_url"]["url"][:14])
try:
    client.with_options(api_key="wrong").models.list()
except openai.AuthenticationError as error:
    print(error.status_code, error.code)
try:
    chat.create(**ask("fail"))
except openai.InternalServerError as error:
    print(error.status_code)
