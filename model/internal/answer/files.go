package answer

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/wire"
)

// usualRate is that of the bare samples that OpenAI's and Google's models speak in.
const usualRate = 24_000

type files struct {
	// seen has the files that were yielded, since servers repeat them.
	seen map[[sha256.Size]byte]bool
	// sound comes in pieces.
	sound     []byte
	soundType string
}

// fileFields are those of a file, under the names that the APIs give them.
type fileFields struct {
	mediaType, name, address string
	encoded                  []byte
}

func (f *fileFields) decode(s *rawjson.Scanner) {
	if s.Peek() == '"' {
		if text := s.Text(); bytes.HasPrefix(text, []byte("data:")) {
			head, encoded, _ := bytes.Cut(text[len("data:"):], []byte(","))
			mediaType, isBase64 := strings.CutSuffix(string(head), ";base64")
			if f.mediaType, f.encoded = cmp.Or(mediaType, f.mediaType), encoded; !isBase64 {
				plain, _ := url.PathUnescape(string(encoded))
				f.encoded = base64.StdEncoding.AppendEncode(nil, []byte(plain))
			}
		} else if bytes.Contains(text[:min(len(text), 16)], []byte("://")) {
			f.address = string(text)
		} else if len(text) > 0 {
			f.encoded = text
		}
		return
	}
	for members := s.Object(); s.Next(&members); {
		switch key := string(members.Key); key {
		case "image_url", "image", "video_url", "audio_url", "audio", "input_audio", "output_audio":
			kind := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(key, "input_"), "output_"), "_url")
			f.mediaType = cmp.Or(f.mediaType, kind+"/*")
			f.decode(s)
		case "file", "source", "inline_data", "inlineData", "url", "file_url", "fileUri", "file_uri", "data", "b64_json", "file_data", "result":
			f.decode(s)
		case "mimeType", "mime_type", "media_type":
			f.mediaType = cmp.Or(string(s.Text()), f.mediaType)
		case "filename", "displayName":
			f.name = string(s.Text())
		default:
			s.Skip()
		}
	}
}

// File yields the file that a part of a reply holds or points to, in any API's JSON.
// A part that is no file is lost as orElse. It returns the part that it has yielded, if any.
func (w *Writer) File(raw []byte, orElse Loss) (yielded troupe.Part) {
	var s rawjson.Scanner
	var f fileFields
	s.Reset(raw)
	f.decode(&s)
	switch data := decodeBase64(f.encoded); {
	case len(data) > 0 && isBareSamples(f.mediaType):
		w.addSound(data, f.mediaType)
	case len(data) > 0:
		return w.yieldFile(troupe.Part{MediaType: f.mediaType, Name: f.name, Data: data})
	case strings.HasPrefix(f.address, "https://") || strings.HasPrefix(f.address, "http://"):
		return w.yieldFile(troupe.Part{MediaType: cmp.Or(f.mediaType, "application/octet-stream"), Name: f.name, URL: f.address})
	case f.mediaType != "" || f.address != "" || f.encoded != nil:
		w.Lose(UnreadFile)
	default:
		w.Lose(orElse)
	}
	return troupe.Part{}
}

// Sound takes the next piece of the model's speech, in base64.
func (w *Writer) Sound(encoded []byte) {
	if len(encoded) == 0 {
		return
	}
	if data := decodeBase64(encoded); len(data) > 0 {
		format := wire.Extra(&w.Request.Settings).Get("audio").Get("format").Text
		w.addSound(data, "audio/"+cmp.Or(format, "pcm"))
	} else {
		w.Lose(UnreadFile)
	}
}

func (w *Writer) addSound(data []byte, mediaType string) {
	w.files.sound, w.files.soundType = append(w.files.sound, data...), mediaType
	if len(w.files.sound) > wire.MaxHeld { // the reply's own limit then applies
		w.endSound()
	}
}

func (w *Writer) endSound() {
	part := troupe.Part{MediaType: w.files.soundType, Data: w.files.sound}
	if w.files.sound = nil; part.Data == nil {
		return
	}
	if isBareSamples(part.MediaType) && !bytes.HasPrefix(part.Data, []byte("RIFF")) && !bytes.HasPrefix(part.Data, []byte("ID3")) {
		_, parameters, _ := mime.ParseMediaType(part.MediaType)
		rate, _ := strconv.ParseUint(parameters["rate"], 10, 24)
		part.Data = wave(part.Data, uint32(cmp.Or(rate, usualRate)))
	}
	w.yieldFile(part)
}

func (w *Writer) yieldFile(part troupe.Part) troupe.Part {
	sum := sha256.Sum256(append([]byte(part.URL), part.Data...))
	if w.files.seen[sum] {
		return troupe.Part{}
	}
	if w.files.seen == nil {
		w.files.seen = map[[sha256.Size]byte]bool{}
	}
	w.files.seen[sum] = true
	part.MediaType, _, _ = strings.Cut(strings.ToLower(part.MediaType), ";")
	if part.Data != nil {
		found, _, _ := strings.Cut(http.DetectContentType(part.Data), ";")
		if part.MediaType == "" || strings.HasSuffix(part.MediaType, "*") || strings.HasPrefix(found, "image/") || strings.HasPrefix(found, "audio/") {
			part.MediaType = strings.Replace(found, "/wave", "/wav", 1)
		}
		part.Name = cmp.Or(part.Name, fileName(part.MediaType, len(w.files.seen)))
	}
	if part.Name != "" {
		part.Name = path.Base(strings.ReplaceAll(part.Name, `\`, "/"))
	}
	w.tags.settle(w, true)
	w.Emit(troupe.Chunk{Part: &part})
	return part
}

// fileName names the nth file of a reply, such as image-1.png.
func fileName(mediaType string, n int) string {
	kind, format, _ := strings.Cut(mediaType, "/")
	format, _, _ = strings.Cut(format, "+")
	switch {
	case mediaType == "audio/mpeg":
		format = "mp3"
	case mediaType == "text/plain":
		format = "txt"
	case format == "" || strings.ContainsAny(format, "-."):
		format = "bin"
	}
	if kind == "application" {
		kind = "file"
	}
	return fmt.Sprintf("%s-%d.%s", kind, n, format)
}

// decodeBase64 reads either alphabet, with or without padding. It returns nil for anything else.
func decodeBase64(encoded []byte) []byte {
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(encoded, "-_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.AppendDecode(nil, bytes.TrimRight(encoded, "="+space))
	if err != nil {
		return nil
	}
	return data
}

func isBareSamples(mediaType string) bool {
	return wire.ContainsAny(strings.ToLower(mediaType), "audio/l16", "audio/pcm")
}

// wave puts 16-bit samples of one channel in a WAV file, which players can open.
func wave(samples []byte, rate uint32) []byte {
	le, size := binary.LittleEndian, uint32(len(samples))
	file := append(le.AppendUint32([]byte("RIFF"), 36+size), "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00"...)
	file = append(le.AppendUint32(le.AppendUint32(file, rate), 2*rate), "\x02\x00\x10\x00data"...)
	return append(le.AppendUint32(file, size), samples...)
}
