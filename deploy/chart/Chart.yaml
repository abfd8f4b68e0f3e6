apiVersion: v2
name: gqbe
description: Search a knowledge graph by example or by keyword.
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.30.0-0"
