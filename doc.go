// Package troupe runs agents: models that talk, call tools and survive crashes.
//
//	support := &troupe.Assistant{
//		Name:        "support",
//		Model:       openai.New("gpt-6-luna"),
//		Instruction: troupe.Text("You help customers with their orders."),
//		Tools:       []*troupe.Tool{troupe.Func("order_status", "Look up an order.", status)},
//	}
//	runner := troupe.NewRunner(support)
//	for event, err := range runner.Send(ctx, "conversation-1", troupe.User("Where is P123?")) {
//		...
//	}
//
// Four ideas carry the package.
//
// A conversation is an append-only log of [Event] values in a [Store], and there
// is no other state. History, state variables and switches are folds over it, so
// to resume after a crash or an approval the [Runner] just runs the agent again.
//
// Everything that talks is an [Agent]. [Assistant] is a [Model] with tools;
// routers, groups and guides are agents made of agents. [Middleware],
// [ModelMiddleware] and [ToolMiddleware] wrap the three.
//
// Everything that an agent can do is a [Utility]: some [Tool] values, and the
// prompt that teaches them.
//
// Models are unreliable. A call's arguments are checked against its [Schema];
// what has one meaning is mended, and the rest goes back to the model with the
// reason, a bounded number of times.
package troupe
