package protocol

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"
)

// Units of an /assign request share a time limit in groups, as one goroutine and timer for each would halve the rate.
const unitsPerLimit = 64

type step struct {
	Action string `json:"action"`
	Params Params `json:"params"`
}

type batchRequest struct {
	Scenarios [][]step `json:"scenarios"`
	Echo      *bool    `json:"echo"`
}

func (s *server) batch(request batchRequest, limit time.Duration) reply {
	if request.Scenarios == nil {
		return answer(nil, Fault("a batch needs scenarios"))
	}
	results := make([][]reply, len(request.Scenarios))
	waiting := make(chan int, len(results))
	for index := range results {
		waiting <- index
	}
	close(waiting)
	var lanes sync.WaitGroup
	for range min(concurrency, len(results)) {
		lanes.Add(1)
		go func() {
			defer lanes.Done()
			for index := range waiting {
				results[index] = s.scenario(request.Scenarios[index], request.Echo == nil || *request.Echo, limit)
			}
		}()
	}
	lanes.Wait()
	return answer(results, nil)
}

func (s *server) scenario(steps []step, echo bool, limit time.Duration) []reply {
	replies := make([]reply, 0, len(steps))
	latest := ""
	for _, step := range steps {
		outcome := safely(func() reply {
			switch step.Action {
			case "create":
				latest = s.nextID()
				return s.create(latest, step.Params, echo, limit)
			case "diagnostic":
				return s.diagnostic(step.Params, limit)
			default:
				return s.act(latest, step.Action, step.Params, limit)
			}
		})
		replies = append(replies, outcome)
		if step.Action == "create" {
			defer s.delete(latest)
		}
		if outcome.Status != http.StatusOK && (outcome.Status != http.StatusBadRequest || step.Action == "create") {
			break
		}
	}
	return replies
}

func (s *server) assign(params Params, limit time.Duration) reply {
	units := Decode[[]json.RawMessage](params["units"])
	peek, err := s.sdk.Assigner(params)
	if err != nil {
		return answer(nil, err)
	}
	rows := make([]any, len(units))
	for first := 0; first < len(units) && err == nil; first += unitsPerLimit {
		_, err = within(limit, func() (any, error) {
			for index := first; index < min(first+unitsPerLimit, len(units)); index++ {
				uid := UnitID(units[index])
				if row, err := attempt(func() (any, error) { return peek(uid) }); err == nil {
					rows[index] = row
				}
			}
			return nil, nil
		})
	}
	return answer(rows, err)
}
