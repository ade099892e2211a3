# Supermemory, API v5. See docs/vendors/supermemory.md.
name: supermemory
description: Documents, and the memories derived from them in the background, in namespaces.

scope:
  dimensions: [namespace]
  levels: {namespace: [namespace]}

# Replies never name the namespace, and what an id gives under another one is not documented: so there is neither a
# resolved scope nor a probe. No barrier is documented for deletes.
kinds:
  document:
    prefix: "document:"
    record:
      address: &address {namespace: namespace, id: id}
      content: content
    content_addressed: true
    write_barrier:
      type: poll
      handle: body.id || body.results[?status != 'error'].id
      poll: {call: "GET /ns/{{ scope.namespace }}/document/{{ handle }}"}
      # A failed document is stored too, and a deleted one will never be done.
      done:
        test: >-
          status == `404` || body.system.status == 'failed'
          || (body.system.status == 'done' && body.system.dreamingStatus == 'done')
    get:
      call: GET /ns/{{ scope.namespace }}/document/{{ id }}
      absent: &not_found {status: 404, test: text(body.error)}
    absent_reply: {status: 404, body: {error: Document not found, details: Document not found}}
    # An add under a known id appends, and a duplicate gives the older document.
    resolve: {written_at: item.system.createdAt}
    surfaces:
      list:
        call: POST /ns/{{ scope.namespace }}/list/documents
        query: {limit: 100}
        body: {}
        records: body.documents
        limit: 100
        pager: &pages {type: page, at: query.page, next: body.pagination.currentPage < body.pagination.totalPages}
        absent: *not_found
    listing: list
    create:
      call: POST /ns/{{ scope.namespace }}/document
      body: {content: "{{ content }}"}
    delete:
      call: DELETE /ns/{{ scope.namespace }}/document
      body: &ids {ids: ["{{ id }}"]}
    not_checked: ["search, the profile, and the chunks and memories derived from it"]

  memory:
    prefix: "memory:"
    record:
      address: *address
      content: memory
    get:
      call: GET /ns/{{ scope.namespace }}/memories/{{ id }}
      absent: *not_found
      soft_deleted: {status: 200, body: {isForgotten: true}}
    absent_reply: {status: 404, body: {error: Memory not found, details: Memory not found}}
    surfaces:
      list:
        call: POST /ns/{{ scope.namespace }}/list/memories
        query: {limit: 100}
        body: {}
        records: body.memories
        limit: 100
        pager: *pages
        absent: *not_found
    listing: list
    delete:
      call: DELETE /ns/{{ scope.namespace }}/memories
      body: *ids
    residue: ["the memory itself, which is only marked as forgotten, and the document that it came from"]
    not_checked: [search and the profile]

routes:
  - match: POST /ns/{namespace}/document
    action: write
    fields: &fields [content, id, supportingContext, metadata, group, date, taskType, dreaming, documents]
    scope: &namespace {namespace: path.namespace}
    # The content may be a URL.
    extracts: &always "`true`"
    results: {address: &result {id: item.id}, created: &queued {test: item.status == 'queued'}}

  - match: POST /ns/{namespace}/document/batch
    action: write
    fields: *fields
    items: body.documents
    scope: *namespace
    extracts: *always
    results: {items: body.results, address: *result, created: *queued, failed: {test: item.status == 'error'}}

  # The gateway does not read multipart bodies.
  - {match: "POST /ns/{namespace}/document/file", action: prose}
  - {match: "* /ns/{namespace}/document/file/{id}", action: prose}

  - match: PATCH /ns/{namespace}/document/{id}
    action: update
    fields: *fields
    address: &by_id {namespace: path.namespace, id: path.id}
    extracts: *always
    results: {address: *result}

  - match: DELETE /ns/{namespace}/document
    action: forget
    fields: [ids]
    items: body.ids
    address: &each {namespace: path.namespace, id: item}
    success: {body: {count: "{{ count }}", errors: []}}

  - match: DELETE /ns/{namespace}/memories
    action: forget
    kind: memory
    fields: [ids]
    items: body.ids
    address: *each
    success: {body: {count: "{{ count }}", matches: [], errors: []}}

  - match: DELETE /ns/{namespace}
    when: query.moveTo
    action: refuse
    because: A move would take records away from their deadlines and tombstones, and its end cannot be polled.

  - match: DELETE /ns/{namespace}
    action: container_forget
    fields: []
    scope: *namespace

  - match: GET /ns/{namespace}/document/{id}
    action: read
    address: *by_id
    collections: [{at: body}, {at: body.memories, kind: memory}]

  - match: GET /ns/{namespace}/memories/{id}
    action: read
    kind: memory
    address: *by_id
    collections:
      - {at: body}
      - {at: body, kind: document, record: included.document}
      - {at: body.included.related.parents}
      - {at: body.included.related.children}
      - {at: body.included.related.siblings}

  - {match: "POST /ns/{namespace}/list/documents/memory-counts", action: pass, scope: *namespace}

  - match: POST /ns/{namespace}/list/{type}
    action: read
    scope: *namespace
    collections:
      - {at: body.documents, counts: &total [body.pagination.totalItems]}
      - {at: body.chunks, address: {id: documentId}, versions: true, counts: *total}
      - {at: body.memories, kind: memory, counts: *total}

  - match: POST /ns/{namespace}/search
    action: read
    kind: memory
    scope: *namespace
    collections:
      - {at: body.results, content: memory || chunk}
      - {at: body.results, kind: document, record: included.document}
      - {at: "body.results[].included.related.parents"}
      - {at: "body.results[].included.related.children"}
      - {at: "body.results[].included.related.siblings"}

  # An entry whose id starts with aggregated_ blends several memories.
  - match: POST /ns/{namespace}/profile
    action: read
    kind: memory
    with_prose: *always
    scope: *namespace
    collections: [{at: body.profile.static}, {at: body.profile.dynamic}]

  # Which memories it takes is known only afterwards.
  - {match: "DELETE /ns/{namespace}/memories/semantic", action: prose}
  # Connectors write around the gateway.
  - {match: "* /ns/{namespace}/connectors", action: prose}
  - {match: "* /ns/{namespace}/connectors/{rest*}", action: prose}

  - {match: "* /ns/{namespace}/profile/buckets", action: pass, scope: *namespace}
  - {match: "* /ns/{namespace}", action: pass, scope: *namespace}
  - {match: GET /ns, action: pass}
  - {match: GET /connectors, action: pass}
  - {match: "* /organization", action: pass}
  - {match: POST /feedback, action: pass}
