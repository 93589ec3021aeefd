"""gait-zoo"""
