package protocol

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const concurrency = 64

type server struct {
	sdk      SDK
	lastID   atomic.Int64
	sessions sync.Map // id to *Session
	payloads sync.Map // id to json.RawMessage
}

// Serve answers the wrapper protocol until stdin closes.
func Serve(sdk SDK) error {
	address := net.JoinHostPort(cmp.Or(os.Getenv("HOST"), "127.0.0.1"), cmp.Or(os.Getenv("PORT"), "0"))
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	if os.Getenv("IGNORE_STDIN") != "1" {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(0)
		}()
	}
	return http.Serve(listener, (&server{sdk: sdk}).routes())
}

func (s *server) routes() http.Handler {
	capabilities := map[string]any{
		"concurrency": concurrency, "batch": true, "assign": true, "overlap": true, "backgroundEvents": true,
	}
	maps.Copy(capabilities, s.sdk.Capabilities)

	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		write(w, http.StatusOK, map[string]any{"status": "healthy", "sdk": s.sdk.Name, "sdkVersion": s.sdk.Version})
	})
	mux.HandleFunc("GET /capabilities", func(w http.ResponseWriter, _ *http.Request) {
		write(w, http.StatusOK, capabilities)
	})
	mux.HandleFunc("GET /context_payload/{id}", s.payload)
	mux.HandleFunc("GET /context_payload/{id}/context", s.payload)
	route(mux, "PUT /context_payload/{id}", func(r *http.Request, p Params) reply {
		s.payloads.Store(r.PathValue("id"), p["data"])
		return answer(nil, nil)
	})
	route(mux, "POST /context", func(r *http.Request, p Params) reply {
		return s.create(s.nextID(), p, true, callLimit(r))
	})
	route(mux, "/context/{id}/{action}", func(r *http.Request, p Params) reply {
		return s.act(r.PathValue("id"), r.PathValue("action"), p, callLimit(r))
	})
	route(mux, "DELETE /context/{id}", func(r *http.Request, _ Params) reply { return s.delete(r.PathValue("id")) })
	route(mux, "POST /diagnostic", func(r *http.Request, p Params) reply { return s.diagnostic(p, callLimit(r)) })
	route(mux, "POST /batch", func(r *http.Request, b batchRequest) reply { return s.batch(b, callLimit(r)) })
	route(mux, "POST /assign", func(r *http.Request, p Params) reply { return s.assign(p, callLimit(r)) })
	route(mux, "/", func(*http.Request, any) reply { return answer(nil, notFound("route")) })
	return mux
}

func (s *server) payload(w http.ResponseWriter, r *http.Request) {
	if data, found := s.payloads.Load(r.PathValue("id")); found {
		write(w, http.StatusOK, data)
	} else {
		send(w, answer(nil, notFound("payload")))
	}
}

func (s *server) nextID() string { return "context-" + strconv.FormatInt(s.lastID.Add(1), 10) }

func (s *server) create(id string, params Params, echo bool, limit time.Duration) reply {
	session := newSession(echo)
	_, session.payloadID, _ = strings.Cut(Optional(params, "endpoint", ""), "/context_payload/")
	outcome := session.create(s.sdk, id, params, limit)
	if outcome.Status == http.StatusOK {
		s.sessions.Store(id, session)
	} else {
		session.stop()
	}
	return outcome
}

func (s *server) act(id, action string, params Params, limit time.Duration) reply {
	session, found := s.sessions.Load(id)
	if !found {
		return answer(nil, notFound("context"))
	}
	return session.(*Session).act(action, params, limit)
}

func (s *server) delete(id string) reply {
	session, found := s.sessions.LoadAndDelete(id)
	if !found {
		return answer(nil, notFound("context"))
	}
	session.(*Session).stop()
	go session.(*Session).context.StopRefreshing()
	s.payloads.Delete(session.(*Session).payloadID)
	return answer(nil, nil)
}

func (s *server) diagnostic(params Params, limit time.Duration) reply {
	helper, found := s.sdk.Diagnostics[params.Text("operation")]
	if !found {
		return answer(nil, Unsupported("the SDK has no helper for %s", params.Text("operation")))
	}
	return answer(within(limit, func() (any, error) { return helper(params), nil }))
}

func callLimit(r *http.Request) time.Duration {
	millis, err := strconv.Atoi(cmp.Or(r.Header.Get("X-Call-Timeout"), "5000"))
	if err != nil {
		panic(Fault("X-Call-Timeout: %v", err))
	}
	return time.Duration(millis) * time.Millisecond
}

func route[Body any](mux *http.ServeMux, pattern string, handle func(*http.Request, Body) reply) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		send(w, safely(func() reply {
			var body Body
			text, err := io.ReadAll(r.Body)
			if err == nil && len(bytes.TrimSpace(text)) > 0 {
				err = json.Unmarshal(text, &body)
			}
			if err != nil {
				return answer(nil, Fault("malformed request: %v", err))
			}
			return handle(r, body)
		}))
	})
}

func send(w http.ResponseWriter, outcome reply) {
	status := outcome.Status
	outcome.Status = 0 // only the steps of a batch carry it in the body
	write(w, status, outcome)
}

func write(w http.ResponseWriter, status int, body any) {
	text, err := json.Marshal(body)
	if err != nil {
		send(w, answer(nil, Fault("cannot write the reply: %v", err)))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	w.WriteHeader(status)
	_, _ = w.Write(text) // a client that has gone needs no answer
}
