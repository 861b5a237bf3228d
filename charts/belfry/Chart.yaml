apiVersion: v2
name: belfry
description: The nodes and workers of Belfry, a job scheduler with an admin portal
version: 1.0.0
# The sleep before a node stops needs 1.30.
kubeVersion: ">=1.30.0-0"
