package gguf

import (
	"encoding/binary"
	"math"
	"slices"
)

// alignment is GGUF's default for the start of each tensor's data.
const alignment = 32

func padding(size int64) int64 { return -size & (alignment - 1) }

// metadata accumulates encoded key-value pairs.
type metadata struct {
	count uint64
	data  []byte
}

func appendString(b []byte, s string) []byte {
	return append(binary.LittleEndian.AppendUint64(b, uint64(len(s))), s...)
}

func (m *metadata) word(v uint32) { m.data = binary.LittleEndian.AppendUint32(m.data, v) }

func (m *metadata) key(key string, kind valueType) {
	m.count++
	m.data = appendString(m.data, key)
	m.word(uint32(kind))
}

func (m *metadata) array(key string, kind valueType, length int) {
	m.key(key, typeArray)
	m.word(uint32(kind))
	m.data = binary.LittleEndian.AppendUint64(m.data, uint64(length))
}

func (m *metadata) uint(key string, v int) {
	m.key(key, typeUint32)
	m.word(uint32(v))
}

func (m *metadata) float(key string, v float32) {
	m.key(key, typeFloat32)
	m.word(math.Float32bits(v))
}

func (m *metadata) bool(key string, v bool) {
	m.key(key, typeBool)
	m.data = append(m.data, 0)
	if v {
		m.data[len(m.data)-1] = 1
	}
}

func (m *metadata) string(key, v string) {
	m.key(key, typeString)
	m.data = appendString(m.data, v)
}

func (m *metadata) strings(key string, values []string) {
	m.array(key, typeString, len(values))
	for _, v := range values {
		m.data = appendString(m.data, v)
	}
}

func (m *metadata) ints(key string, values []int32) {
	m.array(key, typeInt32, len(values))
	for _, v := range values {
		m.word(uint32(v))
	}
}

func (m *metadata) addGeneral(architecture string, quant Quant) {
	m.string("general.architecture", architecture)
	m.uint("general.file_type", map[Quant]int{Q8: 7, Q4: 2}[quant])
	m.uint("general.quantization_version", 2)
}

// header encodes all that comes before the tensors' data.
func (m *metadata) header(tensors []tensor) []byte {
	le := binary.LittleEndian
	b := le.AppendUint32([]byte(magic), 3)
	b = le.AppendUint64(b, uint64(len(tensors)))
	b = le.AppendUint64(b, m.count)
	b = append(b, m.data...)
	var offset int64
	for _, t := range tensors {
		b = appendString(b, t.name)
		b = le.AppendUint32(b, uint32(len(t.Shape)))
		for _, length := range slices.Backward(t.Shape) {
			b = le.AppendUint64(b, uint64(length))
		}
		b = le.AppendUint32(b, uint32(t.encoding))
		b = le.AppendUint64(b, uint64(offset))
		offset += t.size() + padding(t.size())
	}
	return append(b, make([]byte, padding(int64(len(b))))...)
}
