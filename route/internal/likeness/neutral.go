package likeness

// probe is embedded by each index, to tell whether cached vectors are its embedder's.
const probe = "Seven swans crossed the frozen lake."

// unrelated texts show how close an embedder puts things that have nothing in common.
var unrelated = []string{
	"Who painted the ceiling of that chapel?", "Glaciers carve valleys over thousands of years.", "Why do owls hunt at night?",
	"The senate passed the law after a long debate.", "Explain the rules of chess.", "My grandmother used to knit by the fire.",
}

// vague messages lean on what was said before, or have no subject. The rest are in other
// languages: an embedder that lacks a language puts all of its sentences close together.
var vague = []string{
	"Yes.", "No, thanks.", "Okay, go ahead.", "And the other one?", "What about that one?", "Why is that?",
	"Hello!", "Thank you, goodbye.", "Can you help me?", "I have a question.", "That is wrong.", "Please try again.",
	"Hola, ¿me puedes decir qué tengo que hacer con esto?", "Bonjour, est-ce que vous pouvez me dire ce que je dois faire ?",
	"Hallo, können Sie mir sagen, was ich damit machen soll?", "Olá, você pode me dizer o que eu tenho de fazer com isso?",
	"Ciao, mi puoi dire che cosa devo fare con questo?", "Hallo, kun je mij vertellen wat ik hiermee moet doen?",
	"Здравствуйте, подскажите, что мне с этим делать?", "你好，请问我应该怎么办？", "すみません、これはどうすればいいですか。",
	"안녕하세요, 이것은 어떻게 해야 하나요?", "مرحبا، ماذا يجب أن أفعل بهذا؟", "नमस्ते, मुझे इसके साथ क्या करना चाहिए?",
}
