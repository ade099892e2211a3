# The Store API of the LangGraph Agent Server. See docs/vendors/langgraph.md.
name: langgraph
description: A key-value store addressed by namespace and key.

scope:
  dimensions: [namespace, thread_owner]
  path: namespace

kinds:
  item:
    record:
      address: {namespace: namespace, key: key}
      # The server replaces NUL with U+FFFD, and rounds integers past 64 bits. Postgres respells some numbers.
      content: portable(value)
      scope: {namespace: namespace}
      stamp: updated_at
    # Equal values under different keys are everyday data here, and the store never copies one itself.
    copies: false
    sliding_ttl: true
    renewal_switch: refresh_ttl
    write_barrier: {type: synchronous}
    forget_barrier: {type: synchronous}
    get:
      call: GET /store/items
      query: {namespace: "{{ namespace }}", key: "{{ key }}", refresh_ttl: false}
      # A true sentinel: the store refuses to hold null.
      absent: &no_item {status: 200, body: null}
      # An empty key can be stored and deleted, but not read by this call.
      unaddressable: {status: 400, body: {error: Key is required}}
    absent_reply: *no_item
    # No route shows a TTL. Only the SQL stores' own table does.
    resolve:
      scope: {namespace: item.namespace}
      written_at: item.updated_at
    surfaces:
      search:
        call: POST /store/items/search
        body: {namespace_prefix: "{{ scope.namespace }}", limit: 1000, refresh_ttl: false}
        # Without $eq, the Postgres store takes an object's keys for operators.
        narrow: {body.filter: "{{ wrap(record.value, '$eq') }}"}
        records: body.items
        limit: 1000
        pager: {type: offset, at: body.offset, size_at: body.limit}
    listing: search
    scope_list:
      call: POST /store/namespaces
      body: {prefix: "{{ scope.namespace }}", max_depth: "{{ length(scope.namespace) }}", limit: 1000}
      paths: body.namespaces
      limit: 1000
      offset_at: body.offset
    # Not by id: a get adds its namespace to the development server's list.
    probes: [search]
    create:
      call: PUT /store/items
      body: {namespace: "{{ scope.namespace }}", key: "{{ key }}", value: {text: "{{ content }}"}, ttl: "{{ ttl }}"}
    # No tombstone call: graphs read the store directly, and would take a marker for a value.
    delete:
      call: DELETE /store/items
      body: {namespace: "{{ split('.', namespace) }}", key: "{{ key }}"}
    restore:
      call: PUT /store/items
      body: {namespace: "{{ record.namespace }}", key: "{{ record.key }}", value: "{{ record.value }}", ttl: "{{ ttl }}"}
    not_checked:
      - thread state and checkpoints, which keep whatever a graph has read or written
      - the vector index, other than through search
      - whether the delete survives a crash of the server
    storage: {langgraph_vectors: []}

  # Only an operator's selection reaches threads. A client's own thread routes are prose, below.
  thread:
    prefix: "thread:"
    # A namespace can begin with "thread:" too, and an item's id always has a slash.
    escaped: true
    record:
      address: {id: thread_id}
      # Only a checkpointer in process shows the texts of earlier states and of unfinished steps.
      content: >-
        other_texts && {values: values, metadata: metadata, other_texts: other_texts}
        || {values: values, metadata: metadata}
      scope: {thread_owner: metadata.user_id}
      stamp: updated_at
    subject_key: user_id
    lies_in: [thread_owner]
    copies: false
    write_barrier: {type: synchronous}
    forget_barrier: {type: synchronous}
    get:
      call: GET /threads/{{ id }}
      absent: {status: 404, test: "starts_with(body.detail, 'Thread with ID')"}
    absent_reply: {status: 404, body: {detail: Thread not found}}
    resolve:
      scope: {thread_owner: item.metadata.user_id}
      omits_nulls: true
      written_at: item.updated_at
    surfaces:
      threads:
        call: POST /threads/search
        body: {metadata: {user_id: "{{ scope.thread_owner }}"}, limit: 1000, sort_by: thread_id}
        numbers: [thread_owner]
        records: body
        limit: 1000
        pager: {type: offset, at: body.offset, size_at: body.limit}
    listing: threads
    owner_list:
      call: POST /threads/search
      body: {select: [thread_id, metadata], limit: 1000, sort_by: thread_id}
      records: body
      limit: 1000
      pager: {type: offset, at: body.offset}
      # Only a checkpointer in process shows these.
      earlier_owners: earlier_owners
    delete:
      call: DELETE /threads/{{ id }}
    not_checked:
      - &checkpoints the checkpointer's own tables
    storage: {langgraph_checkpoints: [*checkpoints]}

routes:
  - match: PUT /store/items
    action: write
    fields: [namespace, key, value, index, ttl]
    address: {namespace: body.namespace, key: body.key}
    ttl: {at: body.ttl, codec: minutes}
    replaces: true

  - match: DELETE /store/items
    action: forget
    address: {namespace: body.namespace, key: body.key}
    success: {status: 204}

  - match: GET /store/items
    action: read
    address: {namespace: query.namespace || '', key: query.key}
    collections: [{at: body}]
    renews: "lower(query.refresh_ttl || 'true') == 'true'"

  - match: POST /store/items/search
    action: read
    scope: {namespace: body.namespace_prefix}
    collections: [{at: body.items}]
    pager: {type: offset, at: body.offset, size_at: body.limit, default_size: 10}
    renews: body.refresh_ttl != `false`

  - match: POST /store/namespaces
    action: pass
    safe: true
    scope: {namespace: body.prefix}

  # Runs read and write the store inside the server, and their state and output can quote it.
  - {match: "* /runs", action: prose}
  - {match: "* /runs/{rest*}", action: prose}
  - {match: "* /threads", action: prose}
  - {match: "* /threads/{rest*}", action: prose}
  - {match: "* /mcp", action: prose}
  - {match: "* /mcp/", action: prose}
  - {match: "* /a2a/{rest*}", action: prose}

  - {match: "* /assistants", action: pass}
  - {match: "* /assistants/{rest*}", action: pass}
  - {match: GET /ok, action: pass}
  - {match: GET /info, action: pass}
