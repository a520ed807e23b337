package pdf

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/tetratelabs/wazero/api"
)

const scratchBytes = 64 << 10

// A handle is a number or an address in the sandbox.
type handle = uint64

// A sandbox calls PDFium's C functions. go-pdfium's wrappers take several calls and
// allocations for each, which is too slow for asking about every character.
//
// After a failure, which stays in err, every call returns 0.
type sandbox struct {
	ctx       context.Context
	module    api.Module
	functions map[string]api.Function
	names     map[string]handle
	stack     [8]uint64
	// scratch is where functions leave their results.
	scratch handle
	err     error
}

func newSandbox(ctx context.Context, pool pdfium.Pool) (*sandbox, error) {
	instance, err := pool.GetInstanceWithContext(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	// The field is exported, but its type is internal to go-pdfium.
	module, ok := reflect.TypeAssert[api.Module](reflect.ValueOf(instance.GetImplementation()).Elem().FieldByName("Module"))
	if !ok {
		return nil, errors.New("go-pdfium has no WebAssembly module")
	}
	s := &sandbox{ctx: ctx, module: module, functions: map[string]api.Function{}, names: map[string]handle{}}
	s.scratch = s.put(make([]byte, scratchBytes))
	return s, s.err
}

func (s *sandbox) call(name string, arguments ...handle) handle {
	if s.err != nil {
		return 0
	}
	function := s.functions[name]
	if function == nil {
		function = s.module.ExportedFunction(name)
		s.functions[name] = function
	}
	copy(s.stack[:], arguments)
	if s.err = function.CallWithStack(s.ctx, s.stack[:]); s.err != nil {
		return 0
	}
	return s.stack[0] & math.MaxUint32
}

// count calls a function that returns a number, or -1 if it fails.
func (s *sandbox) count(name string, arguments ...handle) handle {
	return handle(max(0, int32(s.call(name, arguments...))))
}

// put copies data into the sandbox for good.
func (s *sandbox) put(data []byte) handle {
	address := s.call("malloc", handle(len(data)))
	if s.err == nil && (address == 0 || !s.module.Memory().Write(uint32(address), data)) {
		s.err = errors.New("out of memory")
	}
	return address
}

// name returns a C string.
func (s *sandbox) name(text string) handle {
	if s.names[text] == 0 {
		s.names[text] = s.put([]byte(text + "\x00"))
	}
	return s.names[text]
}

// bytes are valid until the next call.
func (s *sandbox) bytes(address, size handle) []byte {
	if data, ok := s.module.Memory().Read(uint32(address), uint32(size)); ok {
		return data
	}
	return make([]byte, size)
}

// float returns one of the numbers that the last call left in the scratch space.
func (s *sandbox) float(index handle) float64 {
	value := float64(math.Float32frombits(binary.LittleEndian.Uint32(s.bytes(s.scratch+4*index, 4))))
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return value
}

// box returns the rectangle in the scratch space, whichever corners it is given by.
func (s *sandbox) box() box {
	return point{s.float(0), s.float(1)}.box().union(point{s.float(2), s.float(3)}.box())
}

// text calls a function whose last two parameters are a buffer for UTF-16 and its size.
func (s *sandbox) text(name string, arguments ...handle) string {
	size := s.call(name, append(arguments, s.scratch, scratchBytes)...)
	if size <= scratchBytes {
		return s.utf16(s.scratch, size)
	}
	buffer := s.call("malloc", size)
	if buffer == 0 {
		return ""
	}
	defer s.call("free", buffer)
	return s.utf16(buffer, s.call(name, append(arguments, buffer, size)...))
}

// utf16 takes a size that includes the closing zero.
func (s *sandbox) utf16(address, size handle) string {
	var units []uint16
	for data := s.bytes(address, size); len(data) >= 4; data = data[2:] {
		units = append(units, binary.LittleEndian.Uint16(data))
	}
	return string(utf16.Decode(units))
}
