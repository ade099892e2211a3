# What the profile reads from each route. `memwarden check --profile mcp-memory-service-tools` runs these.
# Replies are the real server's, with lists cut short and ids and times replaced.
examples:
  - request: TOOL /memory_store
    body: {content: sfbd98072c7 insulin, conversation_id: c, metadata: {tags: sfbd98072c7}, store: sfbd98072c7}
    reply: {body: 'Memory stored successfully (hash: c17611a0ed4d651b938150eab4fca9a888452bad1897f50e7ef0428bda0c453e)'}
    expect:
      action: write
      asks:
        - id: c17611a0ed4d651b938150eab4fca9a888452bad1897f50e7ef0428bda0c453e
          content: sfbd98072c7 insulin
          scope: {store: sfbd98072c7}
      records: [{id: c17611a0ed4d651b938150eab4fca9a888452bad1897f50e7ef0428bda0c453e, created: true}]
  - request: TOOL /memory_update
    body: {content_hash: c17611a0ed4d651b938150eab4fca9a888452bad1897f50e7ef0428bda0c453e, updates: {tags: [new]}}
    expect:
      action: update
      asks: [{id: c17611a0ed4d651b938150eab4fca9a888452bad1897f50e7ef0428bda0c453e}]
  - {request: TOOL /memory_delete, body: {tags: [a], dry_run: true}, expect: {action: pass}}
  - request: TOOL /memory_delete
    body: {store: other, content_hash: c17611a0ed4d651b938150eab4fca9a888452bad1897f50e7ef0428bda0c453e}
    expect:
      action: forget
      asks: [{id: c17611a0ed4d651b938150eab4fca9a888452bad1897f50e7ef0428bda0c453e, scope: {store: other}}]
  - request: TOOL /memory_list
    body: {store: sfbd98072c7, page_size: 100}
    reply:
      body:
        memories:
          - content: sfbd98072c7 insulin
            content_hash: c17611a0ed4d651b938150eab4fca9a888452bad1897f50e7ef0428bda0c453e
            tags: [sfbd98072c7]
            memory_type: note
            metadata: {conversation_id: c}
            created_at: 1798514690.33
            updated_at: 1798514690.33
            created_at_iso: '2026-01-01T00:00:00Z'
            updated_at_iso: '2026-01-01T00:00:00Z'
            agent_id: null
        page: 1
        page_size: 100
        total: 1
        total_pages: 1
        has_more: false
    expect:
      action: read
      asks: [{scope: {store: sfbd98072c7}}]
      records: [{id: c17611a0ed4d651b938150eab4fca9a888452bad1897f50e7ef0428bda0c453e, content: sfbd98072c7 insulin}]
  - {request: TOOL /memory_search, expect: {action: prose}}
  - {request: TOOL /memory_graph, expect: {action: prose}}
  - {request: TOOL /memory_explore, expect: {action: prose}}
  - {request: TOOL /memory_detail, expect: {action: prose}}
  - {request: TOOL /memory_conflicts, expect: {action: prose}}
  - {request: TOOL /mistake_note_search, expect: {action: prose}}
  - {request: TOOL /get_quarantined_memories, expect: {action: prose}}
  - {request: TOOL /get_bootstrap_profile, expect: {action: prose}}
  - {request: RESOURCE /x, expect: {action: prose}}
  - {request: PROMPT /a-name, expect: {action: prose}}
  - {request: TOOL /memory_stats, expect: {action: pass}}
  - {request: TOOL /memory_health, expect: {action: pass}}
  - {request: TOOL /get_onboarding_guide, expect: {action: pass}}
  - {request: GET /health, expect: {action: pass}}
  - {request: GET /.well-known/x, expect: {action: pass}}
  - {request: GET /oauth/x, expect: {action: pass}}
