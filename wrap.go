package troupe

// Wrap applies middleware to an agent, a model, a store or a tool's function, and leaves
// the original as it is. The middleware given last runs first.
//
// Whatever a middleware returns, a model keeps its [ModelInfo] and a store keeps its
// [StoreExtras]. So the result need not have the middleware's own type.
func Wrap[T any, M ~func(T) T](inner T, middleware ...M) T {
	for _, wrap := range middleware {
		outer := wrap(inner)
		switch outer := any(&outer).(type) {
		case *Model:
			*outer = keepModelInfo(*outer, *any(&inner).(*Model))
		case *Store:
			*outer = &wrappedStore{*outer, *any(&inner).(*Store)}
		}
		inner = outer
	}
	return inner
}
