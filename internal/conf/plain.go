package conf

// Words returns the texts of [Value.Names].
func Words(list *Value) []string {
	var all []string
	for _, item := range list.Names() {
		all = append(all, item.Word())
	}
	return all
}

// Texts returns a mapping of texts by their keys.
func Texts(mapping *Value) map[string]string {
	all := map[string]string{}
	for _, pair := range mapping.Pairs() {
		all[pair.Key()] = pair.Text()
	}
	return all
}

// IsFalse reports whether a value says false, no or off. A missing value does not.
func IsFalse(value *Value) bool {
	on, isTruth := value.Truth()
	return isTruth && !on
}
