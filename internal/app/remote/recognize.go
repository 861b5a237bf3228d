package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/base/protocol"
)

const (
	recognizeTimeout   = 10 * time.Second
	longestDescription = 16 << 20
)

// recognize makes sure that a server is Belfry, before it is sent the token or a change. Any other
// server's 200 would pass for success.
func (c *Client) recognize(ctx context.Context, server string) error {
	if c.isBelfry[server] {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, recognizeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+protocol.Prefix+"/openapi.json", nil)
	if err != nil {
		return err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return unreachable(server, err)
	}
	defer response.Body.Close()
	if isRedirect(response) || isPassing(response.StatusCode) {
		return failureIn(server, response)
	}
	document, err := io.ReadAll(io.LimitReader(response.Body, longestDescription))
	if err != nil {
		return unreachable(server, err)
	}
	var description struct{ Info struct{ Title string } }
	if json.Unmarshal(document, &description) != nil || description.Info.Title != "Belfry" {
		return fmt.Errorf("%s is not Belfry's address (it answers %s); give the portal's, with its base path if it has one", server, statusOf(response))
	}
	c.isBelfry[server] = true
	return nil
}
