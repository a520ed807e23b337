package guide

// A small model follows examples better than rules. Measure a change with bench/accuracy/forms.

const formInstruction = "You fill in a form from a message. Copy the message's words exactly. " +
	"Fill in every field that the message answers. Every other field is null: never guess."

var formExamples = []string{
	`Fields:
- name: Name of the customer
- service: Kind of repair (one of: Brakes, Tyres, Paint)
- bikes: Number of bikes (one of: 1, 2, 3)
- express: Whether the repair is urgent (one of: True, False)
- town: Town of the workshop
- start_day: Day to bring the bike
- end_day: Day to collect the bike

Message: I've got a puncture, and need it mended as fast as you can, somewhere near LA. You can have it until the 4th of May.`,
	`{"name": null, "service": {"words": "a puncture", "value": "Tyres"}, "bikes": null, "express": {"words": "as fast as you can", "value": "True"}, "town": "LA", "start_day": null, "end_day": "the 4th of May"}`,
	`Fields:
- author: Author of the book
- subject: Subject of the book
- branch: Library branch
- copies: Number of copies (one of: 1, 2, 3)
- weeks: Length of the loan in weeks (one of: 1, 2, 3)
- large_print: Whether the book is in large print (one of: True, False)

Message: Hello, I'm bored. Can you help me find a good book?`,
	`{"author": null, "subject": null, "branch": null, "copies": null, "weeks": null, "large_print": null}`,
	`Message: Is there anything about gardening or by Mia Roth at Hill Street? I'd keep it for three weeks.`,
	`{"author": "Mia Roth", "subject": "gardening", "branch": "Hill Street", "copies": null, "weeks": {"words": "three weeks", "value": "3"}, "large_print": null}`,
}

const fieldInstruction = "You look in a message for one field of a form. Copy the words that give it. If the message does not give it, write null."

var fieldExamples = []string{
	"Message: Somewhere near LA, please.\n\nField:\n- town: Town of the workshop", `{"town": "LA"}`,
	"Message: I'd keep it for three weeks.\n\nField:\n- copies: Number of copies (one of: 1, 2, 3)", `{"copies": null}`,
	"Message: Is there anything about gardening at Hill Street?\n\nField:\n- subject: Subject of the book", `{"subject": "gardening"}`,
	"Message: I need it mended as fast as you can.\n\nField:\n- express: Whether the repair is urgent (one of: True, False)", `{"express": {"words": "as fast as you can", "value": "True"}}`,
	"Message: You can have it until the 4th of May.\n\nField:\n- start_day: Day to bring the bike", `{"start_day": null}`,
	"Question: Do you have a library card?\nMessage: Nope.\n\nField:\n- member (true or false)", `{"member": {"words": "Nope", "value": false}}`,
	"Message: Can you help me find a good book?\n\nField:\n- branch: Library branch", `{"branch": null}`,
}

const ownerInstruction = "You say which field of a form some words belong in."

const actInstruction = "A user is answering the questions of a form. Say what the user does in each message."

var actExamples = []string{
	"Message: Hello, I have to leave for work soon. Can you find me a workshop?", `{"user": "` + string(informs) + `"}`,
	"Message: I'd rather not tell you that.", `{"user": "` + string(declines) + `"}`,
	"Message: That's right, thanks.", `{"user": "` + string(agrees) + `"}`,
	"Message: Forget it, I'm done here. Bye.", `{"user": "` + string(quits) + `"}`,
	"Message: Hill Street", `{"user": "` + string(informs) + `"}`,
	"Message: No, that's wrong.", `{"user": "` + string(objects) + `"}`,
}
