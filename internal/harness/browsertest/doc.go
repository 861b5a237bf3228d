// Package browsertest drives the portal in Chromium, as its users do. Its tests need the
// integration build tag, Chromium on the PATH, and `npm ci` in static/ for axe-core.
//
// With BELFRY_SCREENSHOTS set to a folder, every audited page is also saved there.
package browsertest
