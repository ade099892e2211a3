# The reference API (docs/reference/simulator.md): the starting point for an in-house store's profile.
name: reference
description: A small typed memory API with scopes, TTLs and references.

scope:
  dimensions: [tenant, user_id, agent_id, session_id]
  fixed: {tenant: own}
  isolation: exact
  levels:
    session: [tenant, user_id, agent_id, session_id]
    agent: [tenant, user_id, agent_id]
    user: [tenant, user_id]
    tenant: [tenant]
    global: []
  ephemeral: [session]
  owner: [user_id]
  caller:
    user_id: headers."x-user-id"
    agent_id: headers."x-agent-id"
    session_id: headers."x-session-id"
  caller_headers:
    X-User-Id: "{{ scope.user_id }}"
    X-Agent-Id: "{{ scope.agent_id }}"
    X-Session-Id: "{{ scope.session_id }}"

kinds:
  memory:
    record:
      address: {id: id}
      content: content
      type: type
      aliases: aliases
      references: {derived_from: derived_from, supports: supports}
    folds: [id]
    write_barrier: &log
      type: log_position
      position: headers."x-seq"
    forget_barrier: *log
    get:
      call: GET /v1/memories/{{ id }}
      absent: &not_found {status: 404, body: {error: not_found}}
      denied: {status: 403, body: {error: forbidden}}
    absent_reply: *not_found
    resolve:
      request:
        call: GET /v1/memories/{{ id }}/meta
      level: body.scope
      scope: {user_id: body.user_id, agent_id: body.agent_id, session_id: body.session_id}
      expiry: {at: body.expires_at, codec: moment}
      written_at: body.created_at
      now: body.now
    surfaces:
      list:
        call: GET /v1/memories
        query: {user_id: "{{ scope.user_id }}", limit: 100}
        records: body.results
        pager: {type: cursor, at: query.cursor, next: body.next_cursor}
      search:
        call: POST /v1/search
        body: {query: "{{ content }}", limit: 100}
        records: body.results
        limit: 100
        pager: {type: offset, at: body.offset, size_at: body.limit}
    listing: list
    probes: [by_id, search]
    create:
      call: POST /v1/memories
      body: {id: "{{ id }}", content: "{{ content }}", scope: "{{ level }}", ttl: "{{ ttl }}", aliases: "{{ aliases }}"}
    delete:
      call: DELETE /v1/memories/{{ id }}
    tombstone:
      call: PATCH /v1/memories/{{ id }}
      body: &marked
        content: "{{ marker }}"
        metadata: {tombstone: "{{ decision }}"}
      shows: *marked
    restore:
      call: POST /v1/memories
      body:
        id: "{{ id }}"
        type: "{{ record.type }}"
        content: "{{ record.content }}"
        aliases: "{{ record.aliases }}"
        derived_from: "{{ record.derived_from }}"
        supports: "{{ record.supports }}"
        metadata: "{{ record.metadata }}"
        scope: "{{ level }}"
        ttl: "{{ ttl_seconds }}"

routes:
  - match: POST /v1/memories
    action: write
    fields: [id, type, content, aliases, derived_from, supports, metadata, scope, ttl, promote]
    address: {id: body.id}
    level: body.scope
    ttl: {at: body.ttl}
    promote: body.promote
    replaces: true
    created_status: 201
    results:
      address: {id: item.id}
      created: {status: 201}

  - match: PATCH /v1/memories/{id}
    action: update
    fields: [content, metadata, scope, ttl]
    address: {id: path.id}
    level: body.scope
    ttl: {at: body.ttl}
    results:
      address: {id: item.id}
      content: item.content

  - match: DELETE /v1/memories/{id}
    action: forget
    address: {id: path.id}
    success: &ok {status: 200, body: {status: ok}}

  - match: DELETE /v1/memories
    action: bulk_forget
    fields: [user_id]
    scope: {user_id: query.user_id}
    success: *ok

  - match: GET /v1/memories/{id}
    action: read
    address: {id: path.id}
    collections: [{at: body}]

  - match: GET /v1/memories/{id}/meta
    action: read
    address: {id: path.id}
    collections: [{at: body}]

  - match: GET /v1/memories
    action: read
    collections: [{at: body.results}]

  - match: POST /v1/search
    action: read
    collections: [{at: body.results}]
