package openai

import "sync"

// maxCachedSchemas bounds the bytes that a model keeps. Beyond it, the cache starts again.
const maxCachedSchemas = 4 << 20

// A schemaCache keeps the parameters of tools as they are sent, since every request
// repeats them. Its keys are all that the result depends on, so none goes stale.
type schemaCache struct {
	mu   sync.RWMutex
	sent map[schemaKey]string
	size int
}

type schemaKey struct {
	schema    string
	unbounded bool
}

func (c *schemaCache) get(key schemaKey) (string, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	sent, ok := c.sent[key]
	return sent, ok
}

func (c *schemaCache) put(key schemaKey, sent string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sent == nil || c.size > maxCachedSchemas {
		c.sent, c.size = map[schemaKey]string{}, 0
	}
	c.sent[key] = sent
	c.size += len(key.schema) + len(sent)
}
