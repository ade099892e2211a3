# What the profile reads from each route. `memwarden check --profile redis-agent-memory` runs these.
# Replies come from a stand-in for the service, or are written to fit the profile; none is the real service's.
examples:
  - request: POST /v1/long-term-memory/
    body: {memories: [{id: 00000000-0000-4000-8000-000000000001, text: pin-alice, user_id: alice, namespace: acme}]}
    expect:
      action: write
      asks:
        - id: 'memory:00000000-0000-4000-8000-000000000001'
          content: pin-alice
          scope: {namespace: acme, user_id: alice}
  - {request: POST /v1/long-term-memory/, body: {memories: [], user_id: alice}, expect: {action: refuse}}
  - request: PATCH /v1/long-term-memory/00000000-0000-4000-8000-000000000001
    body: {text: Likes black tea}
    expect: {action: update, asks: [{id: 'memory:00000000-0000-4000-8000-000000000001', content: Likes black tea}]}
  - request: PATCH /v1/long-term-memory/00000000-0000-4000-8000-000000000001
    body: {user_id: ''}
    reply:
      body:
        id: 00000000-0000-4000-8000-000000000001
        text: pin-alice
        user_id: null
        namespace: null
        session_id: null
        event_date: null
        persisted_at: null
        topics: []
        entities: []
        extracted_from: []
        pinned: true
        memory_type: semantic
        created_at: '2026-01-01T00:00:00Z'
        updated_at: '2026-01-01T00:00:00Z'
        last_accessed: '2026-01-01T00:00:00Z'
        discrete_memory_extracted: t
        memory_hash: 27bc766879041667fb494498051b9a47fc7ae9baaa678be27921191123025764
    expect:
      action: update
      asks: [{id: 'memory:00000000-0000-4000-8000-000000000001'}]
      records: [{id: 'memory:00000000-0000-4000-8000-000000000001'}]
  - request: DELETE /v1/long-term-memory?memory_ids=alice%2Fb
    expect: {action: forget, asks: [{id: 'memory:alice/b'}]}
  - request: POST /v1/long-term-memory/search
    body: {limit: 1, user_id: {eq: alice}, namespace: {eq: acme}, offset: 2}
    reply:
      body:
        memories:
          - id: 00000000-0000-4000-8000-000000000001
            text: two
            user_id: alice
            namespace: acme
            session_id: null
            event_date: null
            persisted_at: null
            topics: []
            entities: []
            extracted_from: []
            pinned: false
            memory_type: semantic
            created_at: '2026-01-01T00:00:00Z'
            updated_at: '2026-01-01T00:00:00Z'
            last_accessed: '2026-01-01T00:00:00Z'
            discrete_memory_extracted: t
            memory_hash: b72c221331426bd7a45f3c7a7a9ebcb810d2098b0d8f7b7d43ec17a6938e2ef2
            dist: 1.0
        total: 4
        next_offset: 3
    expect:
      action: read
      asks: [{scope: {namespace: acme, user_id: alice}}]
      records:
        - {id: 'memory:00000000-0000-4000-8000-000000000001', content: two, scope: {namespace: acme, user_id: alice}}
  - request: GET /v1/long-term-memory/Pref_alice
    reply:
      body:
        id: Pref_alice
        text: pin-alice
        user_id: alice
        namespace: null
        session_id: null
        event_date: null
        persisted_at: null
        topics: []
        entities: []
        extracted_from: []
        pinned: false
        memory_type: semantic
        created_at: '2026-01-01T00:00:00Z'
        updated_at: '2026-01-01T00:00:00Z'
        last_accessed: '2026-01-01T00:00:00Z'
        discrete_memory_extracted: t
        memory_hash: 96ca54ca5e75152c1b85744409ec291e5f3f8dbb73b1c969d6a1476c9ae22eed
    expect:
      action: read
      asks: [{id: 'memory:Pref_alice'}]
      records: [{id: 'memory:Pref_alice', content: pin-alice, scope: {user_id: alice}}]
      stored: {scope: {user_id: alice}}
  - {request: 'PUT /v1/working-memory/s1?user_id=alice', body: {messages: []}, expect: {action: refuse}}
  - {request: PUT /v1/working-memory/s1, body: {user_id: alice, memories: [{text: tea}]}, expect: {action: refuse}}
  - request: PUT /v1/working-memory/alice
    body: {user_id: alice, messages: [{role: user, content: pin-alice}], ttl_seconds: 2}
    expect:
      action: write
      asks:
        - id: 'session:/alice/alice'
          content: '[["pin-alice"],null,null,null]'
          scope: {user_id: alice, session_id: alice}
          ttl: 2.0
  - request: DELETE /v1/working-memory/alice?user_id=alice
    expect: {action: forget, asks: [{id: 'session:/alice/alice', scope: {user_id: alice, session_id: alice}}]}
  - {request: GET /v1/working-memory/, expect: {action: pass}}
  - request: GET /v1/working-memory/alice?user_id=alice
    reply:
      body:
        user_id: alice
        namespace: null
        ttl_seconds: null
        context: null
        data: {}
        tokens: 0
        session_id: alice
        last_accessed: '2026-01-01T00:00:00Z'
        messages: []
        memories: []
    expect:
      action: read
      asks: [{scope: {session_id: alice, user_id: alice}}]
      records: [{id: 'session:/alice/alice', content: ''}]
  - {request: 'POST /v1/long-term-memory/forget?dry_run=false', body: {}, expect: {action: refuse}}
  - {request: POST /v1/long-term-memory/forget, expect: {action: prose}}
  - {request: POST /v1/long-term-memory/compact, expect: {action: prose}}
  - {request: POST /v1/memory/prompt, expect: {action: prose}}
  - {request: GET /v1/summary-views, expect: {action: prose}}
  - {request: GET /v1/summary-views/x, expect: {action: prose}}
  - {request: GET /v1/health, expect: {action: pass}}
  - {request: GET /v1/tasks/a-id, expect: {action: pass}}
  - request: POST /v1/stores/store/long-term-memory
    body: {memories: [{id: aliceWor, text: Works from Denver, ownerId: alice}]}
    reply: {status: 201, body: {created: [aliceWor]}}
    expect:
      action: write
      asks: [{id: 'store-memory:store/aliceWor', content: Works from Denver, scope: {store: store, user_id: alice}}]
      records: [{id: 'store-memory:store/aliceWor', created: true}]
  - request: PATCH /v1/stores/store/long-term-memory/aliceAll
    body: {text: Allergic to cats}
    expect:
      action: update
      asks: [{id: 'store-memory:store/aliceAll', content: Allergic to cats, scope: {store: store}}]
  - request: PATCH /v1/stores/store/long-term-memory/m1/fields
    body: {fields: {topic: food}}
    expect: {action: update, asks: [{id: 'store-memory:store/m1', scope: {store: store}}]}
  - request: DELETE /v1/stores/store/long-term-memory
    body: {memoryIds: [aliceGre]}
    expect: {action: forget, asks: [{id: 'store-memory:store/aliceGre', scope: {store: store}}]}
  - request: POST /v1/stores/store/long-term-memory/search
    body: {filter: {ownerId: {eq: alice}}, limit: 10}
    reply:
      body:
        items:
          - id: aliceWor
            text: Works from Denver
            ownerId: alice
            createdAt: '2026-01-01T00:00:00Z'
            updatedAt: '2026-01-01T00:00:00Z'
    expect:
      action: read
      asks: [{scope: {store: store, user_id: alice}}]
      records: [{id: 'store-memory:store/aliceWor', content: Works from Denver, scope: {store: store, user_id: alice}}]
  - request: GET /v1/stores/store/long-term-memory/aliceWor
    reply:
      body:
        id: aliceWor
        text: Works from Denver
        ownerId: alice
        createdAt: '2026-01-01T00:00:00Z'
        updatedAt: '2026-01-01T00:00:00Z'
    expect:
      action: read
      asks: [{id: 'store-memory:store/aliceWor', scope: {store: store}}]
      records: [{id: 'store-memory:store/aliceWor', content: Works from Denver, scope: {store: store, user_id: alice}}]
      stored: {scope: {store: store, user_id: alice}}
  - request: POST /v1/stores/store/session-memory/events
    body:
      actorId: alice
      role: USER
      content: [{text: Likes tea}]
      createdAt: '2026-01-01T00:00:00Z'
      sessionId: alice
    reply:
      status: 201
      body:
        event:
          sessionId: alice
          actorId: alice
          role: USER
          content: [{text: Likes tea}]
          createdAt: '2026-01-01T00:00:00Z'
          eventId: 00000000-0000-4000-8000-000000000001
          systemTimestamp: '2026-01-01T00:00:00Z'
    expect:
      action: write
      asks: [{content: Likes tea, scope: {store: store, session_id: alice}}]
      records: [{id: 'store-event:store/alice/00000000-0000-4000-8000-000000000001', created: true}]
  - request: DELETE /v1/stores/store/session-memory/alice/events/00000000-0000-4000-8000-000000000001
    expect:
      action: forget
      asks:
        - {id: 'store-event:store/alice/00000000-0000-4000-8000-000000000001', scope: {store: store, session_id: alice}}
  - request: DELETE /v1/stores/store/session-memory/alice
    expect: {action: container_forget, asks: [{scope: {store: store, session_id: alice}}]}
  - request: GET /v1/stores/store/session-memory/s1/events/e1
    reply: {body: {event: {eventId: e1, sessionId: s1, actorId: alice, role: USER, content: [{text: hello}]}}}
    expect:
      action: read
      asks: [{id: 'store-event:store/s1/e1', scope: {store: store, session_id: s1}}]
      records: [{id: 'store-event:store/s1/e1', content: hello, scope: {store: store, session_id: s1}}]
      stored: {scope: {store: store, session_id: s1}}
  - request: GET /v1/stores/store/session-memory/alice
    reply:
      body:
        sessionId: alice
        ownerId: alice
        events:
          - sessionId: alice
            actorId: alice
            role: USER
            content: [{text: Likes tea}]
            createdAt: '2026-01-01T00:00:00Z'
            eventId: 00000000-0000-4000-8000-000000000001
            systemTimestamp: '2026-01-01T00:00:00Z'
          - sessionId: alice
            actorId: alice
            role: USER
            content: [{text: Lives in Denver}]
            createdAt: '2026-01-01T00:00:00Z'
            eventId: 00000000-0000-4000-8000-000000000002
            systemTimestamp: '2026-01-01T00:00:00Z'
    expect:
      action: read
      asks: [{scope: {store: store, session_id: alice}}]
      records:
        - id: 'store-event:store/alice/00000000-0000-4000-8000-000000000001'
          content: Likes tea
          scope: {store: store, session_id: alice}
        - id: 'store-event:store/alice/00000000-0000-4000-8000-000000000002'
          content: Lives in Denver
          scope: {store: store, session_id: alice}
  - {request: POST /v1/stores/a-store/long-term-memory/move, expect: {action: prose}}
  - {request: GET /v1/stores/a-store/session-memory, expect: {action: pass, asks: [{scope: {store: a-store}}]}}
  - {request: GET /v1/stores/a-store/namespaces, expect: {action: pass, asks: [{scope: {store: a-store}}]}}
  - {request: GET /v1/stores/a-store/namespaces/a-id, expect: {action: pass, asks: [{scope: {store: a-store}}]}}
  - {request: GET /v1/stores/a-store/health, expect: {action: pass}}
  - {request: GET /health, expect: {action: pass}}
