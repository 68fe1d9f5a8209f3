package openaiapi

import (
	"errors"
	"net/url"
	"strings"

	"github.com/rssrun/rssrun/provider/catalog"
)

const (
	deploymentsPath = "/openai/deployments/"
	// firstResponsesVersion is the first dated version of Azure's API that has Responses.
	firstResponsesVersion = "2025-03-01"
)

// IsAzure reports whether hostname is that of an Azure OpenAI resource.
func IsAzure(hostname string) bool { return catalog.ServiceAt("//"+hostname) == "azure" }

// Deployment returns the Azure deployment that a base URL names, or "".
func Deployment(baseURL string) string {
	base, err := url.Parse(strings.TrimSpace(baseURL))
	if err != nil {
		return ""
	}
	_, rest, _ := strings.Cut(base.Path, deploymentsPath)
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// speaksAzure also recognises a gateway in front of Azure, by the form of its URL.
func speaksAzure(base *url.URL) bool {
	return IsAzure(base.Hostname()) || strings.Contains(base.Path, deploymentsPath) ||
		strings.HasSuffix(base.Path, "/openai") && base.Query().Has("api-version")
}

// addressAzure turns any of the URLs that Azure's portal shows into the base
// of path. exact says that the user wrote that path out.
func addressAzure(base *url.URL, path string, exact bool) error {
	query, resource := base.Query(), IsAzure(base.Hostname())
	version := query.Get("api-version")
	dated := strings.HasPrefix(version, "20")
	if strings.Contains(base.Path, deploymentsPath) {
		if path == ChatPath && resource && version == "" {
			return errors.New("an Azure deployment's URL needs its ?api-version=; copy the whole target URI, or end the base URL in /openai/v1")
		}
		if path == ChatPath || exact && !resource {
			return nil
		}
		// Azure has no Responses below a deployment, and takes its name as the model's.
		editPath(base, func(written string) string {
			root, _, _ := strings.Cut(written, deploymentsPath)
			return root + "/openai"
		})
	}
	if base.Path == "" {
		base.Path = "/openai"
	}
	if strings.HasSuffix(base.Path, "/openai") && (path == ChatPath && resource || path == ResponsesPath && (!dated || version < firstResponsesVersion)) {
		editPath(base, func(written string) string { return written + "/v1" })
	}
	if dated && strings.HasSuffix(base.Path, "/openai/v1") { // which refuses any date
		query.Del("api-version")
		base.RawQuery = query.Encode()
	}
	return nil
}
