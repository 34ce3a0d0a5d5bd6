package inspect

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Listen opens addr for [Inspector.Serve]. An address with no host, such as
// ":7070" or "7070", is on loopback; say "0.0.0.0:7070" to let others in.
func Listen(addr string) (net.Listener, error) {
	if !strings.Contains(addr, ":") {
		addr = ":" + addr
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	return new(net.ListenConfig).Listen(context.Background(), "tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
}

// Serve serves the page on listener until Close. On loopback it refuses a
// request that names another host, which is how a web page would reach it by
// DNS rebinding.
func (i *Inspector) Serve(listener net.Listener) error {
	addr, _ := listener.Addr().(*net.TCPAddr)
	private := addr != nil && addr.IP.IsLoopback()
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch host := (&url.URL{Host: r.Host}).Hostname(); {
			case private && host != "localhost" && net.ParseIP(host) == nil:
				http.Error(w, "open the inspector as localhost, or by its IP address", http.StatusForbidden)
			case r.URL.Path != "/":
				http.NotFound(w, r)
			default:
				i.ServeHTTP(w, r)
			}
		}),
	}
	defer context.AfterFunc(i.life, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
