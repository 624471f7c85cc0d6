// Command oracle answers flag evaluations with flagd's own Go core, so that tests can compare with it.
//
// It reads one request per line from standard input, and writes one response per line.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"

	"github.com/open-feature/flagd/core/pkg/evaluator"
	"github.com/open-feature/flagd/core/pkg/logger"
	"github.com/open-feature/flagd/core/pkg/model"
	"github.com/open-feature/flagd/core/pkg/store"
	"github.com/open-feature/flagd/core/pkg/sync"
)

const source = "oracle"

type request struct {
	Document string  `json:"document"`
	Queries  []query `json:"queries"`
}

type query struct {
	Flag    string         `json:"flag"`
	Context map[string]any `json:"context"`
}

type response struct {
	// Rejected says why flagd dropped the whole document.
	Rejected string   `json:"rejected,omitempty"`
	Answers  []answer `json:"answers"`
}

type answer struct {
	Variant   *string `json:"variant,omitempty"`
	Value     any     `json:"value,omitempty"`
	Reason    string  `json:"reason"`
	ErrorCode string  `json:"errorCode,omitempty"`
}

func main() {
	quiet := logger.NewLogger(nil, false)
	flags, err := store.NewStore(quiet, []string{source})
	if err != nil {
		log.Fatal(err)
	}
	flagd := evaluator.NewJSON(quiet, flags)

	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var next request
		if err := in.Decode(&next); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if err := out.Encode(respond(flagd, next)); err != nil {
			log.Fatal(err)
		}
	}
}

func respond(flagd *evaluator.JSON, next request) response {
	answers := []answer{}
	if err := flagd.SetState(sync.DataSync{FlagData: next.Document, Source: source}); err != nil {
		return response{Rejected: err.Error(), Answers: answers}
	}
	for _, each := range next.Queries {
		answers = append(answers, toAnswer(flagd.ResolveAsAnyValue(context.Background(), "", each.Flag, each.Context)))
	}
	return response{Answers: answers}
}

func toAnswer(result evaluator.AnyValue) answer {
	switch {
	case result.Error != nil:
		return answer{Reason: result.Reason, ErrorCode: result.Error.Error()}
	case result.Reason == model.FallbackReason:
		// The daemon's services report this internal reason as DEFAULT, without a variant.
		return answer{Reason: model.DefaultReason}
	case result.Reason == model.DisabledReason:
		return answer{Reason: result.Reason}
	default:
		return answer{Variant: &result.Variant, Value: result.Value, Reason: result.Reason}
	}
}
