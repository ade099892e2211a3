# The REST API of mcp-memory-service. See docs/vendors/mcp-memory-service.md.
name: mcp-memory-service
description: A content-addressed store on SQLite, divided into named stores.

scope:
  dimensions: [store, tag, confirm_count]
  filters: [tag, confirm_count]
  levels: {store: [store]}
  owner: [store]

kinds:
  memory:
    record:
      # One text has one hash and lives in one store, so the store is no part of the address.
      address: {hash: content_hash}
      content: content
      # Not the metadata, in which the server notes each search that finds the record,
      # nor the tag that it adds when a later text seems to contradict this one.
      whole: "[memory_type, tags[?@ != 'conflict:unresolved'], created_at]"
      type: memory_type
      time: created_at
      piece_of: metadata.original_hash
    content_addressed: true
    copies: false
    write_barrier: {type: synchronous}
    forget_barrier: {type: synchronous}
    get:
      call: GET /api/memories/{{ hash }}
      query: {store: "{{ scope.store || 'all' }}"}
      absent: &not_found {status: 404, body: {detail: Memory not found}}
    absent_reply: *not_found
    # No search: the server saves each query in the metadata of its hits, so a check would spread the text.
    surfaces:
      list:
        call: GET /api/memories
        # The count selects nothing: a list ignores it, and a delete with a wrong one is refused whole.
        query: {store: "{{ scope.store || 'all' }}", tag: "{{ scope.tag }}", confirm_count: "{{ scope.confirm_count }}", page_size: 100}
        records: body.memories
        limit: 100
        pager: {type: page, at: query.page, next: body.has_more}
    listing: list
    # The store is never read back, so each write is looked for in another one.
    probes: [by_id]
    create:
      call: POST /api/memories
      body: {content: "{{ content }}", store: "{{ scope.store }}", conversation_id: memwarden-inspect}
    delete:
      call: DELETE /api/memories/{{ hash }}
      query: {store: "{{ scope.store }}"}
    restore:
      call: POST /api/memories
      body:
        content: "{{ record.content }}"
        tags: "{{ record.tags }}"
        memory_type: "{{ record.memory_type }}"
        metadata: "{{ record.metadata }}"
        store: "{{ scope.store }}"
        # A text that had one was not dropped for being like another, and must not be now.
        conversation_id: "{{ record.metadata.conversation_id }}"
        restore_deleted: true
    residue: ["the SQLite row, since every delete is a soft one"]
    not_checked:
      - semantic search, and past queries saved in the metadata of other records
      - the sync event log, backups and earlier versions

routes:
  - match: POST /api/memories
    action: write
    fields: [content, tags, memory_type, metadata, client_hostname, conversation_id, store, restore_deleted]
    when: "!(body.metadata.store) || body.metadata.store == (body.store || 'default')"
    address: {hash: sha256(lower(trim(body.content)))}
    scope: &store_in_body {store: body.store || 'default'}
    # The record that makes it a duplicate stands for this write too, and must last as long as that asks.
    accepted:
      test: "body.success || ends_with(body.message || '', 'Duplicate content detected (exact match)')"
    results: &stored
      address: {hash: item.content_hash}
      created: &success {body: {success: true}}
      failed: {body: {success: false}}
      # A text over the server's length limit. The reply names only the first chunk.
      split: {test: "starts_with(body.message, 'Memory stored as ')"}

  - match: POST /api/memories
    action: refuse
    because: The server ignores a store under metadata; give it as the top-level field store.

  - match: POST /api/sessions
    action: write
    fields: [turns, session_id, tags, metadata, store]
    record: "{content: join(' ', body.turns[].content), memory_type: 'session', metadata: body.metadata}"
    extracts: "`true`"
    scope: *store_in_body
    accepted: *success
    results: *stored

  - match: PUT /api/memories/{hash}
    action: update
    fields: [tags, memory_type, metadata, store]
    # The server ignores a new content.
    record: "{memory_type: body.memory_type, metadata: body.metadata}"
    address: &by_hash {hash: path.hash}
    scope: &store_in_query {store: query.store || 'default'}
    accepted: *success
    missing: {status: 404, body: {detail: "Memory with hash {{ path.hash }} not found"}}

  - match: DELETE /api/memories/{hash}
    action: forget
    fields: [store]
    address: *by_hash
    scope: *store_in_query
    accepted: *success
    success:
      body: {success: true, message: "Successfully deleted memory {{ path.hash }}", content_hash: "{{ path.hash }}"}

  - match: POST /api/manage/bulk-delete
    when: contains(body.tag, ',')
    action: refuse
    because: A list takes a tag with a comma for several tags, and a delete for one; delete one tag at a time.

  - match: POST /api/manage/bulk-delete
    when: query.store && query.store != 'all'
    action: refuse
    because: A delete by tag ignores the store and takes the tag from every store; leave the store out to ask for that.

  - match: POST /api/manage/bulk-delete
    action: container_forget
    fields: [tag, confirm_count]
    scope: {tag: body.tag, confirm_count: body.confirm_count}

  - {match: GET /api/memories/hashes, action: pass}

  - match: GET /api/memories/{hash}
    action: read
    address: *by_hash
    # The store `all` is a wildcard.
    scope: &read_in_query {store: "query.store != 'all' && (query.store || 'default') || `null`"}
    collections: [{at: body}]

  - match: GET /api/memories
    action: read
    fields: [page, page_size, tag, tag_match, memory_type, store]
    scope: *read_in_query
    collections: [{at: body.memories, counts: [body.total]}]

  - match: GET /api/search/similar/{hash}
    action: read
    scope: *read_in_query
    collections: &hits [{at: body.results, record: memory, counts: [body.total_found]}]

  - match: POST /api/search
    action: read
    scope: &read_in_body {store: "body.store != 'all' && (body.store || 'default') || `null`"}
    collections: *hits

  - {match: POST /api/search/by-tag, action: read, scope: *read_in_body, collections: *hits}
  - {match: POST /api/search/by-time, action: read, scope: *read_in_body, collections: *hits}
  - {match: POST /api/memories/resonance-search, action: read, scope: *read_in_body, collections: [{at: body.results}]}

  # These quote, write or delete memories in ways that cannot be followed.
  - {match: POST /mcp, action: prose}
  - {match: POST /mcp/, action: prose}
  - {match: GET /api/events, action: prose}
  - {match: GET /api/conflicts, action: prose}
  - {match: POST /api/conflicts/resolve, action: prose}
  - {match: POST /api/harvest, action: prose}
  - {match: POST /api/backup/now, action: prose}
  - {match: POST /api/consolidation/trigger, action: prose}
  - {match: POST /api/manage/cleanup-duplicates, action: prose}
  - {match: POST /api/manage/delete-untagged, action: prose}
  - {match: "POST /api/manage/system/{operation}", action: prose}
  - {match: "* /api/analytics/{rest*}", action: prose}
  - {match: "* /api/documents/{rest*}", action: prose}
  - {match: "* /api/quality/{rest*}", action: prose}
  - {match: "* /api/sync/{rest*}", action: prose}

  - {match: GET /, action: pass}
  - {match: GET /api-overview, action: pass}
  - {match: GET /api/health, action: pass}
  - {match: "GET /api/health/{check}", action: pass}
  - {match: GET /api/languages, action: pass}
  - {match: GET /api/memory-stats, action: pass}
  - {match: GET /api/oauth/status, action: pass}
  - {match: GET /api/tags, action: pass}
  - {match: GET /api/types, action: pass}
  - {match: POST /api/clear-caches, action: pass}
  - {match: GET /api/events/stats, action: pass}
  - {match: POST /api/events/ticket, action: pass}
  - {match: GET /api/manage/untagged/count, action: pass}
  - {match: "* /api/manage/tags/{tag}", action: pass}
  - {match: "GET /api/backup/{rest*}", action: pass}
  - {match: "GET /api/consolidation/{rest*}", action: pass}
  - {match: "* /api/config/{rest*}", action: pass}
  - {match: "* /api/server/{rest*}", action: pass}
  - {match: "GET /mcp/{rest*}", action: pass}
