//go:build !unix

package llama

func makeFIFO(string) {}
