# The Redis Agent Memory Server, and the managed service under /v1/stores/. See docs/vendors/redis-agent-memory.md.
name: redis-agent-memory
description: Long-term records and working-memory sessions, with extraction and merging in the background.

scope:
  dimensions: [store, namespace, user_id, session_id]
  levels: {session: [session_id], user: [user_id], namespace: [namespace], store: [store]}
  owner: [store, namespace, user_id]

# No kind has a barrier for deletes: background work can write a deleted record back at any time.
kinds:
  memory:
    prefix: "memory:"
    record:
      address: {id: id}
      content: text
      type: memory_type
      references: {extracted_from: "extracted_from[].join('', ['memory:', @])"}
      # An empty value, so that an unscoped record is no answer to a scoped search.
      scope: {namespace: namespace || '', user_id: user_id || '', session_id: session_id || ''}
    content_addressed: true
    drops_duplicates: true
    write_barrier:
      # A create is answered before it is stored; an edit answers with the stored record.
      synchronous_if: {test: body.id}
    get:
      call: GET /v1/long-term-memory/{{ id }}
      absent: {status: 404, test: "starts_with(body.detail, 'Memory with ID ')"}
      # A get folds letter case, and a delete does not.
      exact: true
    absent_reply: {status: 404, body: {detail: "Memory with ID {{ path.id }} not found"}}
    resolve:
      scope: {namespace: item.namespace, user_id: item.user_id, session_id: item.session_id}
    surfaces:
      search:
        call: POST /v1/long-term-memory/search
        body:
          namespace: "{{ scope.namespace && {eq: scope.namespace} }}"
          user_id: "{{ scope.user_id && {eq: scope.user_id} }}"
          session_id: "{{ scope.session_id && {eq: scope.session_id} }}"
          limit: 100
        records: body.memories
        limit: 100
        pager: {type: offset, at: body.offset, size_at: body.limit}
    listing: search
    probes: [search]
    create:
      call: POST /v1/long-term-memory/
      body:
        deduplicate: false
        memories:
          - id: "{{ id }}"
            text: "{{ content }}"
            namespace: "{{ scope.namespace }}"
            user_id: "{{ scope.user_id }}"
            discrete_memory_extracted: t
    delete:
      call: DELETE /v1/long-term-memory
      query: {memory_ids: "{{ id }}"}
    restore:
      call: POST /v1/long-term-memory/
      body: {deduplicate: false, memories: ["{{ merge(record, {discrete_memory_extracted: 't'}) }}"]}
    not_checked:
      - records that the server has extracted from it or merged it into
      - its copy in a session, summary views and queued tasks

  session:
    prefix: "session:"
    record:
      address: {namespace: namespace || '', user_id: user_id || '', session_id: session_id}
      # Without the fields that background work stamps.
      content: "(messages || memories || data || context) && [messages[].content, memories[].text, data, context] || ''"
      whole: "[ttl_seconds, messages[].id]"
    copies: false
    write_barrier: {type: synchronous}
    # No resolve: a read fills an empty scope in from the query, and gives the TTL as it was asked.
    get:
      call: GET /v1/working-memory/{{ session_id }}
      query: &owner {namespace: "{{ text(namespace) }}", user_id: "{{ text(user_id) }}"}
      absent: {status: 404, test: "starts_with(body.detail, 'Session ')"}
      # With no owner, a get finds anyone's session of that name.
      exact: true
    absent_reply: {status: 404, body: {detail: "Session {{ path.id }} not found"}}
    delete:
      call: DELETE /v1/working-memory/{{ session_id }}
      query: *owner
    residue: [the long-term records that were extracted or promoted from it]

  # The managed service. Its ownerId and sessionId are user_id and session_id here.
  store_memory:
    prefix: "store-memory:"
    record:
      address: {store: store, id: id}
      content: text
      type: memoryType
      scope: {store: store, namespace: namespace || '', user_id: ownerId || '', session_id: sessionId || ''}
    write_barrier: {synchronous_if: {test: body.id}}
    get:
      call: GET /v1/stores/{{ store }}/long-term-memory/{{ id }}
      absent: &not_found {status: 404, body: {type: /errors/resource-not-found}}
    absent_reply: &no_resource {status: 404, body: {title: Not Found, type: /errors/resource-not-found, status: 404}}
    resolve:
      scope: {store: item.store, namespace: item.namespace, user_id: item.ownerId, session_id: item.sessionId}
      omits_nulls: true
      # What a create does to an existing id is not documented.
      written_at: item.createdAt
    surfaces:
      search:
        call: POST /v1/stores/{{ store || scope.store }}/long-term-memory/search
        body:
          filter:
            namespace: "{{ text(scope.namespace) && {eq: scope.namespace} }}"
            ownerId: "{{ text(scope.user_id) && {eq: scope.user_id} }}"
            sessionId: "{{ text(scope.session_id) && {eq: scope.session_id} }}"
          limit: 100
        records: body.items
        pager: {type: cursor, at: body.pageToken, next: body.nextPageToken}
    listing: search
    lies_in: [store]
    probes: [search]
    delete:
      call: DELETE /v1/stores/{{ store }}/long-term-memory
      body: {memoryIds: ["{{ id }}"]}
    not_checked: [the session that it was extracted from]

  store_event:
    prefix: "store-event:"
    record:
      address: {store: store, session_id: sessionId, id: eventId}
      content: "join(' ', content[].text)"
      scope: {store: store, session_id: sessionId}
    copies: false
    write_barrier: {type: synchronous}
    get:
      call: GET /v1/stores/{{ store }}/session-memory/{{ session_id }}/events/{{ id }}
      record: body.event
      absent: *not_found
    absent_reply: *no_resource
    resolve:
      scope: {store: item.store, session_id: item.sessionId}
    surfaces:
      session:
        call: GET /v1/stores/{{ store || scope.store }}/session-memory/{{ session_id || scope.session_id }}
        query: {includeSummarisedEvents: true}
        records: body.events
        absent: *not_found
    listing: session
    lies_in: [store]
    delete: {call: "DELETE /v1/stores/{{ store }}/session-memory/{{ session_id }}/events/{{ id }}"}
    residue: ["the session's summary, and the long-term records that were extracted from it"]

routes:
  - match: POST /v1/long-term-memory/
    action: write
    fields: [memories, deduplicate, id, text, namespace, user_id, session_id]
    when: "!(body.namespace || body.user_id || body.session_id || query.namespace || query.user_id || query.session_id)"
    items: body.memories
    address: {id: item.id}
    scope: {namespace: item.namespace || `null`, user_id: item.user_id || `null`, session_id: item.session_id || `null`}
    replaces: true

  - match: POST /v1/long-term-memory/
    action: refuse
    because: The server reads namespace, user_id and session_id only on each record of memories.

  - match: PATCH /v1/long-term-memory/{id}
    action: update
    fields: [text, namespace, user_id, session_id]
    address: &by_id {id: path.id}
    scope: {namespace: body.namespace, user_id: body.user_id, session_id: body.session_id}
    results: {address: {id: item.id}}

  - match: DELETE /v1/long-term-memory
    action: forget
    fields: [memory_ids]
    items: query.memory_ids
    address: {id: item}
    success: {body: {status: "ok, deleted {{ count }} memories"}}

  - match: POST /v1/long-term-memory/search
    action: read
    fields: [text, namespace, user_id, session_id, limit, offset]
    scope: {namespace: text(body.namespace.eq), user_id: text(body.user_id.eq), session_id: text(body.session_id.eq)}
    collections: [{at: body.memories, counts: [body.total]}]
    pager: {type: offset, at: body.offset, size_at: body.limit, default_size: 10}

  - match: GET /v1/long-term-memory/{id}
    action: read
    address: *by_id
    collections: [{at: body}]

  - match: PUT /v1/working-memory/{id}
    when: (query.user_id && query.user_id != body.user_id) || (query.namespace && query.namespace != body.namespace)
    action: refuse
    because: The server ignores user_id and namespace in the query; set them on the working memory itself.

  - match: PUT /v1/working-memory/{id}
    when: >-
      (body.user_id && body.memories[?!persisted_at && !user_id])
      || (body.namespace && body.memories[?!persisted_at && !namespace])
    action: refuse
    because: The server would keep these memories for ever with no owner; set user_id and namespace on each.

  - match: PUT /v1/working-memory/{id}
    action: write
    kind: session
    fields: [namespace, user_id, session_id, ttl_seconds]
    address: {namespace: body.namespace || '', user_id: body.user_id || '', session_id: path.id}
    ttl: {at: body.ttl_seconds}
    replaces: true
    # A long session is summarised before it is stored.
    extracts: "`true`"

  - match: DELETE /v1/working-memory/{id}
    action: forget
    kind: session
    fields: [namespace, user_id]
    address: {namespace: query.namespace || '', user_id: query.user_id || '', session_id: path.id}
    success: {body: {status: ok}}

  - match: GET /v1/working-memory/
    action: pass
    scope: {namespace: query.namespace, user_id: query.user_id}

  - match: GET /v1/working-memory/{id}
    action: read
    kind: session
    address: {session_id: path.id}
    scope: {namespace: text(query.namespace), user_id: text(query.user_id)}
    # A read may ask for part of a session, so its text says nothing of which one it is.
    collections: [{at: body, versions: true}]

  - match: POST /v1/long-term-memory/forget
    when: query.dry_run && lower(query.dry_run) != 'true' && !(query.user_id) && !(query.namespace) && !(query.session_id)
    action: refuse
    because: It would delete everyone's records; give user_id, namespace or session_id.

  # Which records these two delete or merge is known only afterwards.
  - {match: POST /v1/long-term-memory/forget, action: prose}
  - {match: POST /v1/long-term-memory/compact, action: prose}
  - {match: POST /v1/memory/prompt, action: prose}
  - {match: "* /v1/summary-views", action: prose}
  - {match: "* /v1/summary-views/{rest*}", action: prose}

  - {match: GET /v1/health, action: pass}
  - {match: "GET /v1/tasks/{id}", action: pass}

  - match: POST /v1/stores/{store}/long-term-memory
    action: write
    kind: store_memory
    fields: &store_fields [memories, id, text, namespace, ownerId, sessionId]
    items: body.memories
    address: {store: path.store, id: item.id}
    scope: &of_item {namespace: text(item.namespace), user_id: text(item.ownerId), session_id: text(item.sessionId)}
    results: {items: body.created, address: {id: item}, created: {test: item}}

  - &store_update
    match: PATCH /v1/stores/{store}/long-term-memory/{id}
    action: update
    kind: store_memory
    fields: *store_fields
    address: &in_store {store: path.store, id: path.id}
    scope: *of_item

  # Here a namespace says where the record must already be.
  - {<<: *store_update, match: "PATCH /v1/stores/{store}/long-term-memory/{id}/fields", scope: {}}

  - match: DELETE /v1/stores/{store}/long-term-memory
    action: forget
    kind: store_memory
    fields: [memoryIds]
    items: body.memoryIds
    address: {store: path.store, id: item}
    success: {body: {deleted: "{{ body.memoryIds }}"}}

  - match: POST /v1/stores/{store}/long-term-memory/search
    action: read
    kind: store_memory
    fields: [text, filter, filterOp, limit, pageToken]
    scope:
      store: path.store
      namespace: text(body.filterOp != 'any' && body.filter.namespace.eq)
      user_id: text(body.filterOp != 'any' && body.filter.ownerId.eq)
      session_id: text(body.filterOp != 'any' && body.filter.sessionId.eq)
    collections: [{at: body.items}]

  - {match: "GET /v1/stores/{store}/long-term-memory/{id}", action: read, kind: store_memory, address: *in_store, collections: [{at: body}]}

  - match: POST /v1/stores/{store}/session-memory/events
    action: write
    kind: store_event
    fields: [actorId, sessionId, namespace, content]
    scope: {store: path.store, session_id: text(body.sessionId)}
    results: {items: body.event, address: {session_id: item.sessionId, id: item.eventId}, created: {test: item.eventId}}

  - match: DELETE /v1/stores/{store}/session-memory/{session}/events/{id}
    action: forget
    kind: store_event
    address: &event {store: path.store, session_id: path.session, id: path.id}
    success: {status: 204}

  - {match: "DELETE /v1/stores/{store}/session-memory/{session}", action: container_forget, kind: store_event, scope: &session {store: path.store, session_id: path.session}}
  - {match: "GET /v1/stores/{store}/session-memory/{session}/events/{id}", action: read, kind: store_event, address: *event, collections: [{at: body, record: event}]}
  # A long session comes with a summary.
  - {match: "GET /v1/stores/{store}/session-memory/{session}", action: read, kind: store_event, with_prose: "`true`", scope: *session, collections: [{at: body.events}]}

  # A namespace resource is not treated as a scope, so a move is not followed.
  - {match: "POST /v1/stores/{store}/long-term-memory/move", action: prose}

  - {match: "GET /v1/stores/{store}/session-memory", action: pass, scope: &store {store: path.store}}
  - {match: "* /v1/stores/{store}/namespaces", action: pass, scope: *store}
  - {match: "* /v1/stores/{store}/namespaces/{id}", action: pass, scope: *store}
  - {match: "GET /v1/stores/{store}/health", action: pass}
  - {match: GET /health, action: pass}
