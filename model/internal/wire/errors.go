package wire

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/remedy"
)

const (
	maxQuoted = 400
	// A shorter key is usually a placeholder such as "ollama". Hiding it would
	// garble messages, so that is done only where a server rejects it.
	minSecret         = 8
	minRejectedSecret = 4
)

// Error returns a lasting failure, as one line without secrets.
func (c *Client) Error(cause error, fault, advice string) *troupe.ModelError {
	message := fmt.Sprintf("model %s at %s: %s; %s", c.config.Model, c.config.URL.Host, fault, advice)
	return &troupe.ModelError{Message: oneLine(c.redact(message, minSecret)), Err: cause}
}

// Temporary returns a failure that another try may not meet.
func (c *Client) Temporary(cause error, fault, advice string) *troupe.ModelError {
	failure := c.Error(cause, fault, advice)
	failure.Temporary = true
	return failure
}

// StreamError returns the error that came in a successful response.
func (c *Client) StreamError(data []byte) error { return c.refusal(parseFault(0, data), nil) }

// NotAReply returns the error for a successful response that holds something else.
func (c *Client) NotAReply(body []byte) error {
	return c.Error(nil, fmt.Sprintf("the answer is not a model's reply (%s)", c.Quote(plainText(body))), "check "+c.config.URLSetting)
}

// Quote makes a server's text short and safe to show.
func (c *Client) Quote(text string) string {
	text = oneLine(c.redact(text, minSecret))
	if len(text) > maxQuoted {
		text = strings.ToValidUTF8(text[:maxQuoted], "") + "…"
	}
	return text
}

func (c *Client) refusal(f *Fault, header http.Header) error {
	if f.badKey() || f.Status == 403 {
		f.Message = c.redact(f.Message, minRejectedSecret)
	}
	f.Message = c.Quote(cmp.Or(f.Message, http.StatusText(f.Status)))
	fault, advice, temporary := c.diagnose(f, header)
	said := f.Message
	if f.Status != 0 {
		said = fmt.Sprintf("%d: %s", f.Status, said)
	}
	failure := c.Error(f, fmt.Sprintf("%s (%s)", fault, said), advice)
	failure.Status = f.Status
	if failure.Temporary = temporary && header.Get("X-Should-Retry") != "false"; failure.Temporary {
		failure.RetryAfter = retryAfter(header)
	}
	return failure
}

func (c *Client) diagnose(f *Fault, header http.Header) (fault, advice string, temporary bool) {
	switch {
	case f.Status/100 == 3:
		target, _, _ := strings.Cut(header.Get("Location"), "?")
		return "the server redirects to " + c.Quote(target), "if you trust that address, put it in " + c.config.URLSetting, false
	case f.outOfCredit():
		return "the account's quota or credit is used up", "check its billing", false
	case f.badKey():
		return "the API key is wrong or missing", "check " + c.config.KeySetting, false
	case f.contextExceeded():
		f.Cause = troupe.ErrContextExceeded
		return "the request is too long for the model", "shorten it, or set contextWindow", false
	case f.toolsUnsupported():
		f.Cause = troupe.ErrToolsUnsupported
		return "tools are not supported", "choose a model that has them, turn them on in the server, or use a text format such as hermes", false
	case f.rateLimited():
		return "the rate limit was reached", "try again later", true
	case f.WantsResponses():
		return "this needs the Responses API", "if the server has it, " + remedy.ChooseResponses, false
	case f.refusesFiles():
		f.refusal = troupe.ErrRefused
		return "an attached file was refused", "send it in another form, or choose another model", false
	case f.unknownModel():
		return "the model was not found", remedy.CheckModelName, false
	case f.filtered():
		f.refusal = troupe.ErrFiltered
		return "a content filter refused the request", "reword it", false
	case f.Status == 403:
		f.refusal = troupe.ErrRefused // a gateway's firewall refuses some texts in this way
		return "access was denied", "check " + c.config.KeySetting + ", and that it may use this model", false
	case f.wrongPath():
		return "nothing is served at " + c.config.URL.Path, "check " + c.config.URLSetting + c.usualAddress(), false
	case f.passing():
		f.unexplained = (f.Status == 0 || f.Status == 500 || f.Status == 502) && !f.Says("overload")
		return "the server failed", "try again later", true
	}
	if f.refusal = troupe.ErrRefused; f.Says("tools", "functions") && f.Says("too long", "too many", "maximum", "at most") {
		return "there are too many tools", "switch off a utility, or share the tools out among agents under a router", false
	}
	f.unexplained = true
	return "the request was refused", "check the model's settings", false
}

// IsUnexplained reports whether a server has failed in a way that the form of the request may have caused.
func IsUnexplained(err error) bool {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.unexplained
	}
	_, failed := errors.AsType[*troupe.ModelError](err)
	return failed && !errors.Is(err, errStalled) && failedDial(err) == nil
}

// usualAddress knows that Anthropic's and Gemini's clients add the version themselves.
func (c *Client) usualAddress() string {
	if path := c.config.URL.Path; strings.HasSuffix(path, "/messages") || strings.HasSuffix(path, ":streamGenerateContent") {
		return ", and that the server speaks this API"
	}
	return ", which often ends in /v1"
}

// retryAfter returns the wait that a server asks for, or 0.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	seconds, _ := strconv.ParseFloat(value, 64)
	if millis, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = millis / 1000
	} else if date, err := http.ParseTime(value); err == nil {
		now, err := http.ParseTime(header.Get("Date")) // the server's clock may differ from ours
		if err != nil {
			now = time.Now()
		}
		seconds = date.Sub(now).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, 24*60*60) * float64(time.Second))
	}
	return 0
}

// oneLine also drops control characters, which could drive a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

func (c *Client) redact(text string, minLength int) string {
	for _, secret := range c.secrets {
		if len(secret) >= minLength {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

// secretsOf lists the credentials in the header and the URL, which servers echo, longest first.
func secretsOf(config Config) []string {
	password, _ := config.URL.User.Password()
	secrets := []string{password}
	for _, fields := range []map[string][]string{config.Header, config.URL.Query()} {
		for name, values := range fields {
			if !ContainsAny(strings.ToLower(name), "auth", "key", "token", "secret", "cookie", "sig", "pass") {
				continue
			}
			for _, value := range values {
				secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:])
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}
