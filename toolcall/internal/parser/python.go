package parser

// expressions reads Python calls. Only literals are values: nothing is evaluated.
func (r *bodyReader) expressions() {
	defer r.unfence(r.fence())
	// Llama 4's own template has JSON objects, after an empty pair of markers.
	closer := len(r.markerAt(0, r.markup.Call.Close))
	switch {
	case r.markup.Unmarked && r.at(r.gap(closer)) == '{':
		r.take(closer)
		r.objects()
	case r.next() == '[':
		r.sequence(']', func(int) { r.expression() })
	case r.tentative:
		r.refute()
	default:
		for r.expression(); !r.broken && r.accept(","); {
			r.expression()
		}
	}
}

func (r *bodyReader) expression() {
	r.begin()
	name := r.word()
	if name == "" || r.next() != '(' {
		r.expected("a tool's name and (")
		return
	}
	if r.setName(name); r.broken {
		return
	}
	count := 0
	r.sequence(')', func(index int) {
		var key string
		if r.atString() {
			key = r.text()
		} else if key = r.word(); key == "" {
			r.expected("name=value")
		}
		if !r.broken && !r.acceptByte('=') {
			r.expected("name=value")
		}
		if !r.broken {
			count++
			r.writeKey(index, key)
			r.value(1)
		}
	})
	r.writeEnd(count)
}
