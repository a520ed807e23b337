package pdf

import (
	"fmt"
	"strconv"
	"strings"
)

const maxListedRanges = 10

var gapNotes = [...]string{
	Damaged:  "%s could not be opened",
	Garbled:  "text on %s was not read, because its font does not name its characters",
	Scan:     "the scanned content of %s was not read, which takes the pdf-reader utility with a vision model",
	Cut:      "the end of %s was left out, being over the limit for a page",
	Symbols:  "some characters on %s could not be read",
	Pictures: "the pictures on %s were not read",
}

// Notes says what the text of these pages lacks, in clauses for the file's sender.
func Notes(pages []Page) (notes []string) {
	for gap := Damaged; gap > Whole; gap-- {
		var numbers []int
		for _, page := range pages {
			if page.Gap == gap {
				numbers = append(numbers, page.Number)
			}
		}
		if numbers != nil {
			notes = append(notes, fmt.Sprintf(gapNotes[gap], pageList(numbers)))
		}
	}
	return notes
}

// pageList returns such as "pages 1-3, 7".
func pageList(numbers []int) string {
	if len(numbers) == 1 {
		return fmt.Sprint("page ", numbers[0])
	}
	var ranges []string
	for start, end := 0, 0; start < len(numbers); start = end {
		if len(ranges) == maxListedRanges {
			return fmt.Sprintf("pages %s and %d more", strings.Join(ranges, ", "), len(numbers)-start)
		}
		for end = start + 1; end < len(numbers) && numbers[end] == numbers[end-1]+1; {
			end++
		}
		text := strconv.Itoa(numbers[start])
		if end > start+1 {
			text += "-" + strconv.Itoa(numbers[end-1])
		}
		ranges = append(ranges, text)
	}
	return "pages " + strings.Join(ranges, ", ")
}

// Notes says what the file holds outside its pages, which is never read.
func (d *Document) Notes() (notes []string) {
	const xfaForm = 2
	if d.call("FPDF_GetFormType", d.handle) == xfaForm {
		notes = append(notes, "it is an XFA form, whose content was not read; print it to a new PDF")
	}
	if d.count("FPDFDoc_GetAttachmentCount", d.handle) > 0 {
		notes = append(notes, "the files that are attached inside it were not read")
	}
	return notes
}
