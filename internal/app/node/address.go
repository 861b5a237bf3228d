package node

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// The router reads : and * as patterns, and anything else would need escaping in each link.
var plainPath = regexp.MustCompile(`^(/[\w.~-]+)*$`)

// tidyAddresses checks where the portal is, and leaves BasePath as "" or "/jobs", and PublicURL
// as "" or the portal's address with that path.
func (c *Config) tidyAddresses() error {
	var mistakes []error
	given := c.BasePath
	c.BasePath = strings.TrimSuffix(path.Clean("/"+strings.TrimSpace(given)), "/")
	if !plainPath.MatchString(c.BasePath) {
		mistakes = append(mistakes, fmt.Errorf("--base-path: %q must be a path such as /jobs, of letters, digits and - _ . ~", given))
	}

	if c.PublicURL != "" {
		public, err := url.Parse(strings.TrimRight(strings.TrimSpace(c.PublicURL), "/"))
		switch {
		case err != nil, public.Scheme != "http" && public.Scheme != "https", public.Host == "",
			public.User != nil, public.RawQuery != "", public.Fragment != "":
			mistakes = append(mistakes, errors.New("--public-url: must look like https://jobs.example.com"))
		case public.Path != "" && public.Path != c.BasePath:
			mistakes = append(mistakes, fmt.Errorf("--public-url: has the path %s, so --base-path must be the same", public.Path))
		default:
			c.PublicURL = public.Scheme + "://" + public.Host + c.BasePath
		}
	}

	for _, proxy := range c.TrustedProxies {
		_, notAddress := netip.ParseAddr(proxy)
		if _, notRange := netip.ParsePrefix(proxy); notAddress != nil && notRange != nil {
			mistakes = append(mistakes, fmt.Errorf("--trusted-proxy: %q is neither an IP address nor a range such as 10.0.0.0/8", proxy))
		}
	}
	return errors.Join(mistakes...)
}
