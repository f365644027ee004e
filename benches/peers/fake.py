"""Prints LMS students as JSON lines with Faker. Usage: fake.py ROWS"""

import json
import random
import sys

from faker import Faker

fake = Faker(use_weighting=False)
for number in range(int(sys.argv[1])):
    print(json.dumps({
        "student_id": number,
        "name": fake.name(),
        "email": fake.safe_email(),
        "phone": fake.phone_number(),
        "born_on": fake.date(),
        "is_active": fake.boolean(),
        "grade_average": random.random(),
        "address": {
            "street": fake.street_address(),
            "city": fake.city(),
            "postal_code": fake.postcode(),
            "country": fake.country(),
        },
        "guardians": [{"name": fake.name(), "phone": fake.phone_number()} for _ in range(random.randint(1, 3))],
        "interests": fake.words(random.randint(1, 3)),
        "registered_at": fake.iso8601(),
    }))
