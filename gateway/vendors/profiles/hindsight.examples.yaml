# Abridged from the replies of Hindsight 1.2.0.
examples:
  - request: POST /v1/default/banks/alice/memories
    body: {items: [{content: Likes tea., document_id: d1, tags: [home]}], async: false}
    reply: &retained {body: {success: true, bank_id: alice, items_count: 1, async: false, operation_id: null}}
    expect:
      action: write
      asks: [{id: "document:alice/d1", content: Likes tea., scope: {bank: alice, tags.home: home}}]

  # What the official client sends by default.
  - request: POST /v1/default/banks/alice/memories
    body: {items: [{content: Likes tea.}], async: false}
    reply: *retained
    expect: {action: write, asks: [{id: null, content: Likes tea., scope: {bank: alice}}]}

  - request: POST /v1/default/banks/alice/documents/d1/reprocess
    expect: {action: update, asks: [{id: "document:alice/d1"}]}

  - request: PATCH /v1/default/banks/alice/documents/d1
    body: {tags: [work]}
    expect: {action: update, asks: [{id: "document:alice/d1", scope: {bank: alice, tags.work: work}}]}

  - request: DELETE /v1/default/banks/alice/documents/notes/d1
    expect: {action: forget, asks: [{id: "document:alice/notes/d1"}]}

  - request: PATCH /v1/default/banks/alice/memories/00000000-0000-4000-8000-000000000001
    body: {state: invalidated, reason: outdated}
    expect: {action: forget, asks: &fact_id [{id: "memory:alice/00000000-0000-4000-8000-000000000001"}]}

  - request: PATCH /v1/default/banks/alice/memories/00000000-0000-4000-8000-000000000001
    body: {state: valid}
    expect: {action: write, asks: *fact_id}

  - request: PATCH /v1/default/banks/alice/memories/00000000-0000-4000-8000-000000000001
    body: {text: Likes green tea.}
    expect: {action: update, asks: *fact_id}

  - request: DELETE /v1/default/banks/alice/memories/00000000-0000-4000-8000-000000000001
    expect: {action: forget, asks: *fact_id}

  - request: DELETE /v1/default/banks/alice/memories?type=observation
    expect: {action: bulk_forget, asks: [{scope: {bank: alice, type: observation}}]}

  - {request: DELETE /v1/default/banks/alice/memories, expect: {action: bulk_forget, asks: &bank [{scope: {bank: alice}}]}}
  - {request: DELETE /v1/default/banks/alice, expect: {action: container_forget, asks: *bank}}

  - request: POST /v1/default/banks/alice/memories/recall
    body: {query: Likes tea., include: {source_facts: {}}}
    reply:
      body:
        results:
          - {id: 00000000-0000-4000-8000-000000000002, text: Likes tea., type: observation, source_fact_ids: [00000000-0000-4000-8000-000000000001]}
        source_facts:
          00000000-0000-4000-8000-000000000001: &fact {id: 00000000-0000-4000-8000-000000000001, text: Likes tea., type: world, document_id: d1}
    expect:
      action: read
      records:
        - &observation {id: "memory:alice/00000000-0000-4000-8000-000000000002", derived_from: ["memory:alice/00000000-0000-4000-8000-000000000001"]}
        - &read_fact {id: "memory:alice/00000000-0000-4000-8000-000000000001", content: Likes tea., derived_from: ["document:alice/d1"]}

  - request: POST /v1/default/banks/alice/memories/recall
    body: {query: Likes tea.}
    reply: {body: {results: [*fact], source_facts: null}}
    expect: {action: read, records: [*read_fact]}

  - request: GET /v1/default/banks/alice/memories/list
    reply:
      body:
        items:
          - {id: 00000000-0000-4000-8000-000000000002, text: Likes tea., fact_type: observation, source_memory_ids: [00000000-0000-4000-8000-000000000001]}
          - {id: 00000000-0000-4000-8000-000000000001, text: Likes tea., fact_type: world, document_id: d1, source_memory_ids: []}
        total: 2
    expect: {action: read, records: [*observation, *read_fact]}

  - request: GET /v1/default/banks/alice/memories/00000000-0000-4000-8000-000000000001
    reply: {body: *fact}
    expect: {action: read, records: [*read_fact]}

  - request: GET /v1/default/banks/alice/memories/00000000-0000-4000-8000-000000000002
    reply: {status: 404, body: {detail: "Memory unit '00000000-0000-4000-8000-000000000002' not found"}}
    expect: {action: read, absent: true}

  - request: GET /v1/default/banks/alice/documents
    reply: {body: {items: [{id: d1, bank_id: alice, updated_at: &time "2026-01-01T00:00:00.5+00:00"}], total: 1}}
    expect: {action: read, records: &document [{id: "document:alice/d1"}]}

  - request: GET /v1/default/banks/alice/documents/d1/chunks
    reply: {body: {items: [&chunk {chunk_id: alice_d1_0, document_id: d1, bank_id: alice, chunk_text: Likes tea.}]}}
    expect: {action: read, records: *document}

  - request: GET /v1/default/chunks/alice_d1_0
    reply: {body: *chunk}
    expect: {action: read, records: *document}

  - request: GET /v1/default/banks/alice/documents/d1
    reply:
      body: {id: d1, bank_id: alice, original_text: Likes tea., created_at: *time, updated_at: *time, tags: [home]}
    expect:
      action: read
      records: [{id: "document:alice/d1", content: Likes tea.}]
      stored: {scope: {bank: alice, tags.home: home}}

  - request: GET /v1/default/banks/alice/documents/d2
    reply: {status: 404, body: {detail: Document not found}}
    expect: {action: read, absent: true}

  - {request: POST /v1/default/banks/alice/reflect, body: {query: What does she drink}, expect: {action: prose}}
  - {request: "GET /v1/default/banks/alice/operations/o1?include_payload=true", expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/documents/d1/history, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/memories/00000000-0000-4000-8000-000000000001/history, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/graph, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/llm-requests, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/entities, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/entities/x, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/mental-models, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/mental-models/x, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/knowledge-base/x, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/audit-logs, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/audit-logs/x, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/attachments/x, expect: {action: prose}}
  - {request: POST /v1/default/banks/alice/prompts/preview, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/webhooks, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/webhooks/x, expect: {action: prose}}
  - {request: GET /v1/default/files/download/x, expect: {action: prose}}
  - {request: GET /mcp/x, expect: {action: prose}}
  - {request: POST /v1/default/banks/alice/files/retain, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/document-transfer, expect: {action: prose}}
  - {request: POST /v1/default/banks/alice/document-transfer/export, expect: {action: prose}}
  - {request: POST /v1/default/banks/alice/transfer/export, expect: {action: prose}}
  - {request: POST /v1/default/banks/alice/clone, expect: {action: prose}}
  - {request: POST /v1/default/banks/alice/operations/x/retry, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/aliases, expect: {action: prose}}
  - {request: GET /v1/default/banks/alice/aliases/x, expect: {action: prose}}
  - {request: DELETE /v1/default/banks/alice/observations, expect: {action: pass}}
  - {request: DELETE /v1/default/banks/alice/memories/00000000-0000-4000-8000-000000000001/observations, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/config, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/profile, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/directives, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/directives/x, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/operations, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/operations/x, expect: {action: pass}}
  - {request: DELETE /v1/default/banks/alice/operations/x/delete, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/stats, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/stats/memories-timeseries, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/llm-requests/stats, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/observations/scopes, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/tags, expect: {action: pass}}
  - {request: GET /v1/default/banks/alice/export, expect: {action: pass}}
  - {request: POST /v1/default/banks/alice/import, expect: {action: pass}}
  - {request: POST /v1/default/banks/alice/background, expect: {action: pass}}
  - {request: POST /v1/default/banks/alice/consolidate, expect: {action: pass}}
  - {request: POST /v1/default/banks/alice/consolidation/recover, expect: {action: pass}}
  - {request: POST /v1/default/banks/alice/consolidation-strategies/preview, expect: {action: pass}}
  - {request: POST /v1/default/banks/alice/memories/dry-run-extract, expect: {action: pass}}
  - {request: POST /v1/default/banks/alice/health/llm, expect: {action: pass}}
  - {request: GET /v1/default/banks, expect: {action: pass}}
  - {request: GET /v1/bank-template-schema, expect: {action: pass}}
  - {request: GET /health, expect: {action: pass}}
  - {request: GET /health/live, expect: {action: pass}}
  - {request: GET /version, expect: {action: pass}}
  - {request: GET /metrics, expect: {action: pass}}
