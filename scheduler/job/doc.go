// Package job is all that the author of a handler imports.
//
// A handler is a function registered under a stable key. Jobs made in the portal pick a handler and
// fill in its params; system jobs are declared in code with [Handler.SystemJob]. Pass both to
// belfry.New or belfry.Main, and test them with package jobtest.
//
// # Params
//
// A handler's params are a struct, which gives the job form, the validation and the JSON Schema.
// Params are checked when a job is saved and again before each attempt. A field may be a string, a
// bool, any integer or float, a [time.Duration], a []string, a map[string]string or a [Secret].
// The fields of an embedded struct count as the outer one's. These tags describe a field:
//
//	json:"days"            its name in the API and in exports; "-" skips the field
//	label:"Days to keep"   its name in the form
//	help:"..."             a sentence under the field
//	required:"true"        it cannot be left empty
//	default:"30"           its value when left out; commas part the entries of a list or map
//	min:"1" max:"365"      bounds on a number or duration, or on the length of anything else
//	options:"tmp,exports"  makes a string a choice
//	multiline:"true"       makes a string a long text
//	masked:"true"          hides the value from users who cannot edit jobs
//	masked:"url"           hides all of a URL from them but its scheme and host
//	credentials:"true"     masks a map, and makes secrets of the entries that look like credentials
//	sentto:"url,port"      on a Secret, a text or such a map, the params that say where its secrets are sent
//
// For rules across fields, give the struct a method Validate() error, and blame a field with
// [InvalidParam].
//
// # Delivery
//
// When a node dies, another calls the handler again under the same [Run.ExecutionID]. Use that id
// as the idempotency key of whatever must not happen twice, or declare the job with [NoTakeover].
package job
