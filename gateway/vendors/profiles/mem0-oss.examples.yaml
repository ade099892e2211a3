# What the profile reads from each route. `memwarden check --profile mem0-oss` runs these.
# Replies are the real library's, with its models mocked.
examples:
  - {request: POST /memories, body: {messages: [], metadata: {user_id: alice}}, expect: {action: refuse}}
  - request: POST /memories
    body: {messages: [{role: user, content: likes tea}], user_id: alice, infer: false, run_id: r1}
    reply:
      body:
        results: [{id: 00000000-0000-4000-8000-000000000001, memory: likes tea, event: ADD, actor_id: null, role: user}]
    expect:
      action: write
      asks: [{content: likes tea, scope: {user_id: alice, run_id: r1}}]
      records: [{id: 00000000-0000-4000-8000-000000000001, content: likes tea, created: true}]
  - request: PUT /memories/00000000-0000-4000-8000-000000000001
    body: {text: Likes black tea}
    expect: {action: update, asks: [{id: 00000000-0000-4000-8000-000000000001, content: Likes black tea}]}
  - request: PUT /memories/00000000-0000-4000-8000-000000000001
    body: {expiration_date: null}
    expect: {action: update, asks: [{id: 00000000-0000-4000-8000-000000000001}]}
  - request: DELETE /memories/00000000-0000-4000-8000-000000000001
    expect: {action: forget, asks: [{id: 00000000-0000-4000-8000-000000000001}]}
  - {request: 'DELETE /memories?user_id=alice', expect: {action: bulk_forget, asks: [{scope: {user_id: alice}}]}}
  - {request: DELETE /entities/user/alice, expect: {action: bulk_forget, asks: [{scope: {user_id: alice}}]}}
  - {request: DELETE /entities/agent/planner, expect: {action: bulk_forget, asks: [{scope: {agent_id: planner}}]}}
  - {request: DELETE /entities/run/r1, expect: {action: bulk_forget, asks: [{scope: {run_id: r1}}]}}
  - {request: DELETE /entities/a-kind/a-name, expect: {action: refuse}}
  - {request: POST /reset, expect: {action: refuse}}
  - request: GET /memories/00000000-0000-4000-8000-000000000001
    reply:
      body:
        id: 00000000-0000-4000-8000-000000000001
        memory: likes green tea
        hash: 3956a04007557e78913a46ab3c0b4e76
        metadata: null
        score: null
        created_at: '2026-01-01T00:00:00+00:00'
        updated_at: '2026-01-01T00:00:00+00:00'
        user_id: alice
    expect:
      action: read
      asks: [{id: 00000000-0000-4000-8000-000000000001}]
      records: [{id: 00000000-0000-4000-8000-000000000001, content: likes green tea, scope: {user_id: alice}}]
      stored: {scope: {user_id: alice}}
  - request: GET /memories/00000000-0000-4000-8000-000000000001/history
    reply:
      body:
        - id: 00000000-0000-4000-8000-000000000002
          memory_id: 00000000-0000-4000-8000-000000000001
          old_memory: null
          new_memory: old code is 4711
          event: ADD
          created_at: '2026-01-01T00:00:00+00:00'
          updated_at: '2026-01-01T00:00:00+00:00'
          is_deleted: false
          actor_id: null
          role: user
    expect: {action: read, records: [{id: 00000000-0000-4000-8000-000000000001}]}
  - request: GET /memories?user_id=alice&show_expired=true
    reply:
      body:
        results:
          - id: 00000000-0000-4000-8000-000000000001
            memory: likes green tea
            hash: 3956a04007557e78913a46ab3c0b4e76
            metadata: null
            created_at: '2026-01-01T00:00:00+00:00'
            updated_at: '2026-01-01T00:00:00+00:00'
            user_id: alice
    expect:
      action: read
      asks: [{scope: {user_id: alice}}]
      records: [{id: 00000000-0000-4000-8000-000000000001, content: likes green tea, scope: {user_id: alice}}]
  - request: POST /search
    body: {query: scratch note, filters: {user_id: alice, run_id: alice-run}, top_k: 1000, show_expired: true}
    reply:
      body:
        results:
          - id: 00000000-0000-4000-8000-000000000001
            memory: scratch note
            hash: c0f7a702a2072926679d5dad645c19f5
            metadata: null
            score: 1.0
            created_at: '2026-01-01T00:00:00+00:00'
            updated_at: '2026-01-01T00:00:00+00:00'
            user_id: alice
            run_id: alice-run
            role: user
    expect:
      action: read
      asks: [{scope: {user_id: alice, run_id: alice-run}}]
      records:
        - {id: 00000000-0000-4000-8000-000000000001, content: scratch note, scope: {user_id: alice, run_id: alice-run}}
  - {request: GET /entities, expect: {action: pass}}
  - {request: GET /configure, expect: {action: pass}}
  - {request: POST /generate-instructions, expect: {action: pass}}
  - {request: GET /auth/x, expect: {action: pass}}
  - {request: POST /configure, expect: {action: prose}}
