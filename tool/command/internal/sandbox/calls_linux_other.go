//go:build linux && !amd64 && !arm64

package sandbox

func olderCalls() map[int32]fileCall { return nil }
