// Command generate rebuilds models.tsv and NOTICE in the current folder from the newest
// releases of their sources. It needs pip and the go command, and runs none of the code that it downloads.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/modelfacts"
)

const (
	tableFile = "models.tsv"
	heading   = "service\tmodel\twindow\toutput\timages\tpdfs\ttools\tsampling\treasoning\tinput_price\toutput_price\tcache_read_price\tcache_write_price\tlong_prompt\tshutdown\ttraits"
)

// A key names a row.
type key struct {
	service modelfacts.Service
	model   string
}

// A row has prices in dollars for a million tokens. A nil ability is not known.
type row struct {
	window, output, longPrompt                     float64
	images, pdfs, tools, sampling                  *bool
	reasoning, traits                              []string
	inputPrice, outputPrice, cacheRead, cacheWrite float64
	shutdown                                       string
}

type table map[key]*row

// A credit names a source's release, and has the text of its licence.
type credit struct{ source, licence string }

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	rows := table{}
	notice := "models.tsv is generated from the data of these packages.\n"
	for _, read := range []func(table) (credit, error){readLiteLLM, readCatwalk, readOpenAI} {
		c, err := read(rows)
		if err != nil {
			return err
		}
		notice += fmt.Sprintf("\n== %s ==\n\n%s\n", c.source, strings.TrimSpace(c.licence))
	}
	old, err := os.ReadFile(tableFile)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(tableFile, []byte(rows.text(string(old))), 0o644), os.WriteFile("NOTICE", []byte(notice), 0o644))
}

// text keeps the old rows that have a shutdown date. Sources drop a model once it is gone, and users must still be told.
func (t table) text(old string) string {
	lines := map[string]string{}
	shutdown := slices.Index(strings.Split(heading, "\t"), "shutdown")
	if rest, ok := strings.CutPrefix(old, heading+"\n"); ok {
		for line := range strings.Lines(rest) {
			if cells := strings.Split(line, "\t"); cells[shutdown] != "-" {
				lines[cells[0]+"\t"+cells[1]] = line
			}
		}
	}
	for k, r := range t {
		name := string(k.service) + "\t" + strings.ToLower(k.model)
		lines[name] = name + "\t" + r.String() + "\n"
	}
	return heading + "\n" + strings.Join(slices.Sorted(maps.Values(lines)), "")
}

func (r *row) String() string {
	cells := []string{
		count(r.window), count(r.output), ability(r.images), ability(r.pdfs), ability(r.tools), ability(r.sampling), strings.Join(r.reasoning, ","),
		price(r.inputPrice), price(r.outputPrice), price(r.cacheRead), price(r.cacheWrite), count(r.longPrompt), r.shutdown, strings.Join(r.traits, ","),
	}
	for i, cell := range cells {
		if cell == "" || cell == "0" {
			cells[i] = "-"
		}
	}
	return strings.Join(cells, "\t")
}

func count(value float64) string { return strconv.Itoa(int(value)) }
func price(value float64) string { return strconv.FormatFloat(value, 'g', 6, 64) }

func ability(has *bool) string {
	switch {
	case has == nil:
		return ""
	case *has:
		return "yes"
	}
	return "no"
}

func (r *row) mark(trait modelfacts.Trait, has bool) {
	if has {
		r.traits = append(r.traits, string(trait))
	}
}

// add keeps a row that is there already.
func (t table) add(k key, r *row) { t[k] = cmp.Or(t[k], r) }
