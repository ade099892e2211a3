# The MCP tools of mcp-memory-service. See docs/vendors/mcp-memory-service.md. Its REST API has the profile mcp-memory-service.
name: mcp-memory-service-tools
description: A content-addressed store on SQLite, whose tools mostly answer in prose.

mcp:
  store_variables: [MCP_MEMORY_BASE_DIR, MCP_MEMORY_SQLITE_PATH, MCP_MEMORY_STORAGE_BACKEND]
  store_paths: [MCP_MEMORY_BASE_DIR, MCP_MEMORY_SQLITE_PATH]
  # "Not found" is left out: it is this server's answer to deleting what is absent.
  failed:
    test: >-
      type(body) == 'string' && starts_with(body, 'Error')
      && !(starts_with(body, 'Error: Memory with hash') && ends_with(body, 'not found'))
  # No tool gets a record by its id, and only this one answers in JSON.
  lookups:
    memory_list:
      records: body.memories
      key: [content_hash]
      paging: {argument: page, more: body.has_more, total: body.total}
  unchecked_deletes: [memory_delete, memory_cleanup, mistake_note_delete]

scope:
  dimensions: [store]
  levels: {store: [store]}

kinds:
  memory:
    record:
      address: {hash: content_hash}
      content: content
      type: memory_type
      time: created_at
      piece_of: metadata.original_hash
    content_addressed: true
    copies: false
    write_barrier: {type: synchronous}
    forget_barrier: {type: synchronous}
    get:
      call: FIND /memory_list
      query: {content_hash: "{{ hash }}"}
      body: &whole_store {store: "{{ scope.store || 'all' }}", page_size: 100}
      absent: {status: 404, body: {found: false}}
    absent_reply: {status: 422, body: "Error: Memory not found"}
    # No search: its hits are prose, and the server saves each query in them.
    surfaces:
      list:
        call: TOOL /memory_list
        body: *whole_store
        records: body.memories
        limit: 100
        pager: {type: page, at: body.page, next: body.has_more}
    listing: list
    probes: [by_id]
    delete:
      call: TOOL /memory_delete
      body: {content_hash: "{{ hash }}", store: "{{ scope.store || 'all' }}"}
    restore:
      call: TOOL /memory_store
      body:
        content: "{{ record.content }}"
        metadata: {tags: "{{ record.tags }}", type: "{{ record.memory_type }}"}
        store: "{{ scope.store }}"
        # A text that had one was not dropped for being like another, and must not be now.
        conversation_id: "{{ record.metadata.conversation_id }}"
        restore_deleted: true
    residue: ["the SQLite row, since every delete is a soft one"]
    not_checked:
      - memory_search, the other tools that answer in prose, resources and prompts
      - past queries saved in the metadata of other records
      - the sync event log, backups and earlier versions

routes:
  - match: TOOL /memory_store
    action: write
    fields:
      [content, metadata, store, client_hostname, conversation_id, agent_id, restore_deleted, auto_extract,
       extract_types, min_extract_confidence, role]
    record: "{content: body.content, memory_type: body.metadata.type, metadata: body.metadata}"
    # The id is computed, not read from the prose.
    address: {hash: sha256(lower(trim(body.content)))}
    scope: {store: body.store || 'default'}
    # Two errors count. One has stored some chunks. The other has met a duplicate, which stands for this write too.
    accepted:
      status: [200, 422]
      test: >-
        starts_with(body, 'Memory stored') || starts_with(body, 'Successfully stored')
        || contains(body, 'chunks failed to store') || ends_with(body, 'Duplicate content detected (exact match)')
    results:
      address: {hash: sha256(lower(trim(request.body.content)))}
      created: {test: "starts_with(body, 'Memory stored')"}
      failed: {test: "contains(body, 'Duplicate content')"}
      split: {test: "starts_with(body, 'Successfully stored') || contains(body, 'chunks failed to store')"}

  # A versioned update makes another record, and fits no route.
  - match: TOOL /memory_update
    when: body.content_hash && !(body.versioned)
    action: update
    record: "{memory_type: body.updates.memory_type, metadata: body.updates.metadata}"
    address: {hash: body.content_hash}
    accepted: {test: "starts_with(body, 'Successfully updated')"}
    missing: {body: "Failed to update memory metadata: Memory with hash {{ body.content_hash }} not found"}

  # The server takes whatever Python counts as true.
  - {match: TOOL /memory_delete, when: body.dry_run && body.dry_run != `0`, action: pass}

  # A delete by tag or date fits no route, and is one of the unchecked_deletes.
  - match: TOOL /memory_delete
    when: body.content_hash
    action: forget
    address: {hash: body.content_hash}
    # The store `all` is a wildcard.
    scope: &store {store: "body.store != 'all' && (body.store || 'default') || `null`"}
    success: {body: "Successfully deleted memory {{ body.content_hash }}"}

  - match: TOOL /memory_list
    action: read
    scope: *store
    collections: [{at: body.memories, counts: [body.total]}]

  - {match: TOOL /memory_search, action: prose}
  - {match: TOOL /memory_graph, action: prose}
  - {match: TOOL /memory_explore, action: prose}
  - {match: TOOL /memory_detail, action: prose}
  - {match: TOOL /memory_conflicts, action: prose}
  - {match: TOOL /mistake_note_search, action: prose}
  - {match: TOOL /get_quarantined_memories, action: prose}
  - {match: TOOL /get_bootstrap_profile, action: prose}
  - {match: "RESOURCE /{uri*}", action: prose}
  - {match: "PROMPT /{name}", action: prose}

  - {match: TOOL /memory_stats, action: pass}
  - {match: TOOL /memory_health, action: pass}
  - {match: TOOL /get_onboarding_guide, action: pass}
  - {match: GET /health, action: pass}
  - {match: "GET /.well-known/{rest*}", action: pass}
  - {match: "* /oauth/{rest*}", action: pass}
