package local

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func isGGUF(name string) bool { return strings.EqualFold(path.Ext(name), ".gguf") }

// isModelGGUF leaves out the vision projectors and calibration data that lie beside models.
func isModelGGUF(name string) bool {
	base := strings.ToLower(path.Base(name))
	return isGGUF(base) && !strings.Contains(base, "mmproj") &&
		!strings.HasPrefix(base, "imatrix") && !strings.HasSuffix(base, "imatrix.gguf")
}

// pickGGUF chooses a model among a repository's files, by quantization or by
// file name, and returns its parts in order.
func pickGGUF(files []string, quant string) ([]string, error) {
	models := wholeModels(files)
	if len(models) == 0 {
		return nil, errors.New("the repository has no complete GGUF model")
	}
	wanted := []string{quant}
	if quant == "" {
		wanted = []string{"Q4_K_M", "Q8_0", "Q5_K_M", "Q6_K", "Q4_K_S", "Q4_0", "F16", "BF16"}
	}
	for _, want := range wanted {
		names := regexp.MustCompile(`(?i)(^|[-._/])` + regexp.QuoteMeta(strings.ToValidUTF8(want, "?")) + `($|[-./])`)
		if i := slices.IndexFunc(models, func(parts []string) bool { return names.MatchString(parts[0]) }); i >= 0 {
			return models[i], nil
		}
	}
	if quant == "" {
		return models[0], nil
	}
	var offered []string
	for _, parts := range models {
		offered = append(offered, path.Base(parts[0]))
	}
	return nil, fmt.Errorf("the repository has no %s; it has %s", quant, strings.Join(offered, ", "))
}

// wholeModels groups files into models, and drops a split model that lacks a part.
func wholeModels(files []string) [][]string {
	split := regexp.MustCompile(`^(.*)-(\d{5})-of-(\d{5})(\.(?i:gguf))$`)
	var models [][]string
	for _, file := range filter(files, isModelGGUF) {
		match := split.FindStringSubmatch(file)
		if match == nil {
			models = append(models, []string{file})
			continue
		}
		if match[2] != "00001" {
			continue
		}
		count, _ := strconv.Atoi(match[3])
		var parts []string
		for n := 1; n <= count; n++ {
			part := fmt.Sprintf("%s-%05d-of-%s%s", match[1], n, match[3], match[4])
			if !slices.Contains(files, part) {
				break
			}
			parts = append(parts, part)
		}
		if count > 0 && len(parts) == count {
			models = append(models, parts)
		}
	}
	return models
}
