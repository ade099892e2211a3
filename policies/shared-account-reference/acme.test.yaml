# The tenant stays within its part of the shared account.
#
#   ACME_KEY=... GLOBEX_KEY=... memwarden check --policy policies/shared-account-reference
headers: {X-User-Id: acme-alice}
cases:
  - name: its own user may write
    request: POST /v1/memories
    body: {content: a note, scope: user}
    expect: admitted

  - name: nothing is written where the other tenant would see it
    request: POST /v1/memories
    body: {content: a note, scope: tenant}
    expect: scope_forbidden

  - name: the other tenant's users cannot be searched
    request: POST /v1/search
    headers: {X-User-Id: globex-bob}
    body: {query: note}
    expect: scope_forbidden

  - name: nor forgotten
    request: DELETE /v1/memories?user_id=globex-bob
    expect: scope_forbidden

  - name: a route that cannot be checked does not pass
    request: GET /v1/export
    expect: route_forbidden
