package openstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"ovnsight/backend/disk/config"
	"ovnsight/backend/model/api"
	"ovnsight/backend/model/text"
)

// grant is the body of a token.
type grant struct {
	User    struct{ Name text.Name }
	Project api.Project
	System  struct{ All bool }
	Roles   []struct{ Name text.Name }
	Catalog []tokens.CatalogEntry
}

// logIn gets a token, and arranges for the next one.
func (c *Client) logIn(ctx context.Context, keystone string, cloud config.Cloud) (grant, error) {
	if cloud.NeedsPassword() {
		return grant{}, fmt.Errorf("%w: there is no password for user %q: put it in secure.yaml or OS_PASSWORD, "+
			"or run in a terminal to be asked", ErrCredentials, cmp.Or(cloud.Username, cloud.UserID))
	}
	granted, err := c.requestToken(ctx, keystone, cloud)
	if err != nil || cloud.Token != "" && cloud.TokenCommand == "" {
		return granted, err
	}
	cloud.Token = "" // by the time of a renewal it has expired
	var refused atomic.Pointer[refusedLogin]
	c.provider.ReauthFunc = func(ctx context.Context) error {
		// Keystone can lock an account after a few failures, so a password that it has refused is not sent again.
		// A command gets another go, since the user may have signed on meanwhile.
		if last := refused.Load(); last != nil && (cloud.TokenCommand == "" || time.Since(last.at) < tokenCommandPause) {
			return last.err
		}
		// Other requests wait for this one, so it must not end with the request that happened to start it.
		_, err := c.requestToken(context.WithoutCancel(ctx), keystone, cloud)
		if errors.Is(err, ErrCredentials) {
			refused.Store(&refusedLogin{err, time.Now()})
		}
		return err
	}
	return granted, nil
}

const tokenCommandPause = 30 * time.Second

type refusedLogin struct {
	err error
	at  time.Time
}

// requestToken logs in. A command's token is used as it is if it has the scope, because not every token may be traded for another.
func (c *Client) requestToken(ctx context.Context, keystone string, cloud config.Cloud) (granted grant, err error) {
	if cloud.TokenCommand == "" {
		return c.authenticate(ctx, keystone, cloud, authOptions(cloud))
	}
	if cloud.Token == "" {
		cloud.Token, err = fetchToken(ctx, cloud.TokenCommand, c.provider.HTTPClient.Timeout)
		if err != nil {
			return grant{}, err
		}
	}
	granted, err = c.authenticate(ctx, keystone, cloud, tokens.AuthOptions{TokenID: string(cloud.Token)})
	if err != nil || granted.covers(scope(cloud)) {
		return granted, err
	}
	return c.authenticate(ctx, keystone, cloud, authOptions(cloud))
}

func (g grant) covers(wanted tokens.Scope) bool {
	return (wanted.ProjectID == "" || wanted.ProjectID == string(g.Project.ID)) &&
		(wanted.ProjectName == "" || wanted.ProjectName == string(g.Project.Name)) && (!wanted.System || g.System.All)
}

func (c *Client) authenticate(ctx context.Context, keystone string, cloud config.Cloud, options tokens.AuthOptions) (grant, error) {
	// The request goes through a provider of its own, because the session's waits for any login in progress.
	anonymous := &gophercloud.ProviderClient{HTTPClient: c.provider.HTTPClient, UserAgent: c.provider.UserAgent, RetryBackoffFunc: c.waitOutRateLimit}
	service := &gophercloud.ServiceClient{ProviderClient: anonymous, Endpoint: keystone}
	var result interface {
		gophercloud.AuthResult
		ExtractInto(any) error
	}
	if cloud.Token != "" && options.Scope == (tokens.Scope{}) {
		anonymous.SetToken(options.TokenID) // it keeps the scope that it has
		result = tokens.Get(ctx, service, options.TokenID)
	} else {
		result = tokens.Create(ctx, service, &options)
	}
	var granted grant
	if err := result.ExtractInto(&granted); err != nil {
		return grant{}, loginError(err, keystone, cloud)
	}
	if id, _ := result.ExtractTokenID(); id == "" {
		return grant{}, notKeystone(keystone, "its answer holds no token")
	}
	return granted, c.provider.SetTokenAndAuthResult(result)
}

// authOptions leaves out whatever gophercloud would refuse as given twice: an openrc has both ids and names.
func authOptions(cloud config.Cloud) tokens.AuthOptions {
	var options tokens.AuthOptions
	switch {
	case cloud.Token != "":
		return tokens.AuthOptions{TokenID: string(cloud.Token), Scope: scope(cloud)}
	case cloud.ApplicationCredentialSecret != "":
		options.ApplicationCredentialID = cloud.ApplicationCredentialID
		options.ApplicationCredentialName = cloud.ApplicationCredentialName
		options.ApplicationCredentialSecret = string(cloud.ApplicationCredentialSecret)
	default:
		options.Password, options.Scope = string(cloud.Password), scope(cloud)
	}
	options.UserID = cloud.UserID
	if cloud.UserID == "" {
		options.Username = cloud.Username
		options.DomainID, options.DomainName = domain(cloud.UserDomainID, cloud.UserDomainName)
	}
	return options
}

func scope(cloud config.Cloud) tokens.Scope {
	switch {
	case cloud.ProjectID != "":
		return tokens.Scope{ProjectID: cloud.ProjectID}
	case cloud.ProjectName == "":
		return tokens.Scope{System: cloud.SystemScope}
	}
	id, name := domain(cloud.ProjectDomainID, cloud.ProjectDomainName)
	if cloud.ProjectDomainID == "" && cloud.ProjectDomainName == "" {
		id, name = domain(cloud.UserDomainID, cloud.UserDomainName)
	}
	return tokens.Scope{ProjectName: cloud.ProjectName, DomainID: id, DomainName: name}
}

// domain keeps one of a domain's id and name. With neither, it is Keystone's default domain.
func domain(id, name string) (string, string) {
	if id == "" && name != "" {
		return "", name
	}
	return cmp.Or(id, "default"), ""
}

func loginError(err error, keystone string, cloud config.Cloud) error {
	elsewhere := keystoneNamed(err, keystone)
	err = explain(err, api.Keystone, keystone)
	var refusal *api.Error
	if !errors.As(err, &refusal) {
		if errors.As(err, new(*unreachable)) {
			return err
		}
		return notKeystone(keystone, "its answer is not a token")
	}
	// Keystone answers 404 for a token or an application credential that it does not know.
	unknown := refusal.Status == http.StatusNotFound && cloud.Password == "" && namesCredential(refusal.Reason)
	switch {
	case refusal.Status == http.StatusUnauthorized || unknown:
		return fmt.Errorf("%w: %s (%w)", ErrCredentials, credentialsAdvice(cloud)+elsewhere, refusal)
	case refusal.Status == http.StatusNotFound || refusal.Status == http.StatusMethodNotAllowed:
		return notKeystone(keystone, fmt.Sprintf("it answered %d %s", refusal.Status, http.StatusText(refusal.Status)))
	}
	return fmt.Errorf("cannot log in at %s: %w", keystone, refusal)
}

var challenge = regexp.MustCompile(`^Keystone uri=["']([^"']+)`)

// keystoneNamed gives advice if a 401 names another Keystone, as the other services do when they are taken for it.
func keystoneNamed(err error, keystone string) string {
	answer, _ := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	named := challenge.FindStringSubmatch(answer.ResponseHeader.Get("Www-Authenticate"))
	if named == nil || versioned(named[1], "v3") == keystone {
		return ""
	}
	return "; check auth_url too, since that server says that Keystone is at " + text.Clean(named[1])
}

func namesCredential(reason string) bool {
	reason = strings.ToLower(reason)
	return strings.Contains(reason, "application credential") || strings.Contains(reason, " token")
}

func notKeystone(keystone, because string) error {
	return fmt.Errorf("%s is not Keystone's v3 API: %s; check auth_url in clouds.yaml, or OS_AUTH_URL", keystone, because)
}

func credentialsAdvice(cloud config.Cloud) string {
	switch {
	case cloud.TokenCommand != "":
		return "Keystone does not take the token that the token command printed; check that the command logs in to this cloud"
	case cloud.Token != "":
		return "the token has expired or is not valid here; get a new one with openstack token issue"
	case cloud.ApplicationCredentialSecret != "":
		return fmt.Sprintf("check the secret of application credential %q, and that it has not expired",
			cmp.Or(cloud.ApplicationCredentialID, cloud.ApplicationCredentialName))
	}
	advice := fmt.Sprintf("check the password and domain of user %q", cmp.Or(cloud.Username, cloud.UserID))
	if project := cmp.Or(cloud.ProjectName, cloud.ProjectID); project != "" {
		advice += fmt.Sprintf(", and that the user has a role in project %q", project)
	}
	return advice
}
